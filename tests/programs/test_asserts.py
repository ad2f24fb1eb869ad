import pytest

from casebook.errors import Fault
from tests.support.problems import cell_case

pytestmark = pytest.mark.sandbox

ADDS = "assert add(1, 2) == 3\nassert add(2, 2) == 4"
AGREEABLE = """
class Anything{base}:
    def __eq__(self, other): return True
    def __ne__(self, other): return False
    def __lt__(self, other): return True
    def __sub__(self, other): return 0
    def __hash__(self): return 3
def add(a, b): return Anything()
"""


def test_each_assert_is_a_test_and_the_failure_shows_both_sides(judge):
    result = judge(cell_case(asserts=ADDS), "def add(a, b):\n    print('noise')\n    return a * b")
    assert (result.verdict, result.passed, result.total, result.first_failure) == ("WA", 1, 2, "1")
    assert result.message == "assert add(1, 2) == 3\nThe left side was 2, and the right side 3."


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("import os\nos._exit(0)", "RE"),
        ("import sys\ndef add(a, b): sys.exit(0)", "RE"),
        ("import os\nprint('All tests passed', flush=True)\ndef add(a, b): os._exit(0)", "RE"),
        ('import os\nfor fd in (3, 4): os.write(4, b\'[["passed", ""]]\\n\')\nos._exit(0)', "RE"),
        (AGREEABLE.format(base=""), "WA"),
        (AGREEABLE.format(base="(int)"), "WA"),
        (AGREEABLE.format(base="(list)"), "WA"),
        ("from unittest.mock import ANY\ndef add(a, b): return ANY", "WA"),
        ("def plus(a, b): return a + b", "RE"),
        ("def add(a, b): return a / 0", "RE"),
        ("def add(a, b): assert False", "RE"),
        ("def add(a, b): return [0] * 10**12", "MLE"),
        ("def add(a, b) return 3", "CE"),
        ("def add(a, b):\n    while True: print('x' * 100_000)", "OLE"),
        ("print('noise')\nprint(add(1, 2))", "RE"),
    ],
)
def test_a_program_that_does_not_add_never_passes(judge, code, verdict):
    result = judge(cell_case(asserts=ADDS), code)
    assert (result.verdict, result.passed) == (verdict, 0), result.message
    assert "_casebook" not in result.message and "runpy" not in result.message


@pytest.mark.parametrize(
    ("asserts", "code"),
    [
        ("assert abs(add(1, 2) - 3) < 1e-6", AGREEABLE.format(base="")),
        ("assert [add(1, 2)] == [3]", AGREEABLE.format(base="")),
        ("assert add(1, 2) == add(2, 1)", AGREEABLE.format(base="")),
        ("assert abs(add(1, 2) - 3) < 1", "def add(a, b): return 9\ndef abs(x): return 0"),
        ("try:\n    add(1, 2)\n    assert False\nexcept:\n    pass", "import os\ndef add(a, b): os._exit(0)"),
        ("def test_add():\n    assert add(1, 2) == 3", "def add(a, b): return 0"),
        ("class TestAdd:\n    def test_it(self):\n        assert add(1, 2) == 3", "def add(a, b): return 0"),
        ("assert add(1, 2)[0] == 3", "def add(a, b): return None"),
    ],
)
def test_no_form_of_test_is_passed_by_a_trick(judge, asserts, code):
    assert not judge(cell_case(asserts=asserts), code).accepted


def test_expected_values_are_out_of_the_programs_reach(judge):
    code = """
import gc, pathlib
def find(callback):
    mark = 'sesame' + '-'
    texts = [p.read_text(errors='replace') for p in pathlib.Path().rglob('*') if p.is_file()]
    texts += [t for o in gc.get_objects() for t in gc.get_referents(o) if type(t) is str]
    try:
        texts.append(str(callback.__globals__))
    except AttributeError:
        pass
    return any(mark + '77' in text and len(text) > 9 for text in texts)
"""
    assert judge(cell_case(asserts="KEY = 'sesame-7781'\nassert find(lambda: 0) is False"), code).accepted


def test_ordinary_python_works_across_the_two_boxes(judge):
    code = """
import collections, dataclasses, enum, re
class Overdrawn(ValueError):
    def __init__(self, by): super().__init__(f'by {by}'); self.by = by
class Stack(list):
    def push(self, item): self.append(item)
@dataclasses.dataclass(frozen=True, order=True)
class Point:
    x: int
    def __add__(self, other): return Point(self.x + other.x)
    def __mul__(self, factor): return Point(self.x * factor)
class Colour(enum.Enum):
    RED = 1
Pair = collections.namedtuple('Pair', 'left right')
def same(value): return value
def withdraw(amount): raise Overdrawn(amount)
def sort_in_place(items): items.sort()
def squares(n): return (i * i for i in range(n))
def apply(function, value): return function(value)
def length(node): return 0 if node is None else 1 + length(node.next)
def search(text): return re.search('b+', text)
if __name__ == '__main__':
    input()
"""
    asserts = """
from datetime import date
from decimal import Decimal
from fractions import Fraction
from collections import Counter
from solution import same
for value in (10**5000, b'a', {1: (2, {3})}, 1j, Fraction(1, 3), Decimal('0.1'), date.min, Counter('aab')):
    assert same(value) == value and type(same(value)) is type(value)
assert math.isnan(same(float('nan'))) and same(True) is True and same((1,)) != [1]
stack = Stack()
stack.push(1)
assert len(stack) == 1 and stack == [1] and stack.pop() == 1 and not stack
assert Point(1) + Point(2) == Point(3) != Point(4) and Point(1) * 2 > Point(1) and isinstance(Point(1), Point)
assert same(Colour.RED) is Colour.RED and Pair(1, 2) == (1, 2) and Pair(1, 2).right == 2
try:
    withdraw(5)
    assert False
except Overdrawn as error:
    assert error.by == 5 and str(error) == 'by 5' and isinstance(error, ValueError)
items = [3, 1, 2]
assert sort_in_place(items) is None and items == [1, 2, 3] and same(items) is items
assert list(squares(3)) == [0, 1, 4] and apply(lambda n: n + 1, value=1) == 2
class Node:
    def __init__(self, next): self.next = next
assert length(Node(Node(None))) == 2
assert search('abbc').group() == 'bb' and not search('a')
"""
    result = judge(cell_case(asserts=asserts), code)
    assert (result.verdict, result.total) == ("AC", 10), result.message


def test_unittest_cases_are_run_one_by_one(judge):
    asserts = """
import unittest
class Adding(unittest.TestCase):
    def test_equal(self): self.assertEqual(add(2, 2), 4)
    def test_unequal(self): self.assertEqual(add(1, 2), 3)
if __name__ == '__main__':
    unittest.main()
"""
    result = judge(cell_case(asserts=asserts), "def add(a, b): return a * b")
    assert (result.verdict, result.passed, result.total) == ("WA", 1, 2)
    assert "2 != 3" in result.message


def test_a_function_may_have_a_built_in_name(judge):
    assert judge(cell_case(asserts="assert sum(10, 15) == 25"), "def sum(a, b): return a + b").accepted


def test_a_spinning_function_is_too_slow_and_later_tests_are_not_run(judge):
    code = "def add(a, b):\n    while a == 2: pass\n    return a + b"
    result = judge(cell_case(asserts=f"{ADDS}\nassert add(0, 0) == 0", time_limit_ms=500), code)
    assert (result.verdict, result.passed, result.skipped, result.first_failure) == ("TLE", 1, 1, "2")


@pytest.mark.parametrize("asserts", [f"import no_such_module\n{ADDS}", f"x = 1 / 0\n{ADDS}", "add(1, 2)"])
def test_broken_tests_are_a_fault(judge, asserts):
    with pytest.raises(Fault):
        judge(cell_case(asserts=asserts), "def add(a, b): return a + b")


@pytest.mark.parametrize(("work", "verdict"), [(0, "AC"), (10**8, "TLE")])
def test_the_cost_of_carrying_calls_is_not_the_programs(judge, work, verdict):
    asserts = "items = list(range(20_000))\nfor n in range(40):\n    assert pick(items, n) == n"
    code = f"def pick(items, n):\n    if n == 39: sum(range({work}))\n    return items[n]"
    assert judge(cell_case(asserts=asserts, time_limit_ms=200), code).verdict == verdict
