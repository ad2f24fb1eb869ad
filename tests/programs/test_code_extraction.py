import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebook.programs.code_extraction import extract_code, fenced

CODE = "n = int(input())\nprint(n)\n"
CPP = "#include <cstdio>\nint main() {\n    return 0;\n}\n"


@pytest.mark.parametrize(
    "answer",
    [
        f"```python\n{CODE}```\nIt prints:\n```text\n3\n```",
        f"```python\nprint(0)\n```\nNo, better:\n```Python3\n{CODE}```",
        f"```python\n{CODE}```\n```",
        f"```\nOops.\n```py\n{CODE}```",
        f"```python\n{CODE}```\nUse it so:\n```\nprint(9)\n```\n```cpp\n{CPP}```",
        f"```\n{CODE}```\nOutput:\n```\n3\n```",
        f"```python\n{CODE}",
        f"```python\n{CODE.strip()}```",
        f"Here it is: ```python\n{CODE}```",
        f"代码如下：```python\n{CODE}```",
        f"Use ```python``` blocks.\n~~~python title=a.py\n{CODE}~~~",
        "1. The code:\n   ```python\n   n = int(input())\n   print(n)\n   ```",
        f"```python\n{CODE}```".replace("\n", "\r\n"),
        CODE,
        f"{CODE}```",
        f"Sure! Here is the code:\n\n{CODE}\nThis runs in O(1) time.",
        f"代码如下：\n{CODE}以上。",
    ],
)
def test_the_program_is_found(answer):
    assert extract_code(answer, "python") == CODE


@pytest.mark.parametrize(
    "answer",
    ["", "I cannot solve this.", "Add them, for example: 1 and 2.", "```python\n```", f"```cpp\n{CPP}```"],
)
def test_prose_and_other_languages_are_not_code(answer):
    assert extract_code(answer, "python") is None


@pytest.mark.parametrize(
    "answer", [f"```C++\n{CPP}```", f"```c\n{CPP}```", f"Here you go:\n{CPP}\nThat is all."]
)
def test_cpp_is_found_under_its_other_names_or_bare(answer):
    assert extract_code(answer, "cpp") == CPP


@pytest.mark.parametrize(
    "code",
    [
        '"""\nThe idea is simple.\n"""\nprint(1)\n',
        'def f():\n    """Use it so:\n    ```python\n    f()\n    ```\n    """\n    return 1\n',
        "    return a + b\n",
        "MOD = 7\nN, K = 1, 2\nprint(N)\n",
    ],
)
def test_code_comes_through_whole(code):
    assert extract_code(code, "python") == code
    assert extract_code(f"```python\n{code}```", "python") == code


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["```", "````py", "~~~", "x = 1", "  y)```", "Words."]), min_size=1))
def test_whatever_is_fenced_comes_back(lines):
    code = "\n".join(["print(1)", *lines]) + "\n"
    assert extract_code(fenced(code, "python"), "python") == code
