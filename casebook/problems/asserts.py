"""Assert tests, read but never run: which statements are tests, and which names they need."""

import ast
import builtins
import symtable
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from casebook.errors import CasebookError

_Function = ast.FunctionDef | ast.AsyncFunctionDef
PROGRAM_MODULE = "solution"
_PARSING = threading.Lock()


class AssertPlan(Struct, frozen=True):
    source: str
    tests: tuple[int, ...]  # positions of the top-level statements that are tests; the others set things up
    names: tuple[str, ...]  # what the program must define
    modules: tuple[str, ...]  # standard modules that the tests use without importing them
    signatures: tuple[str, ...]  # `names` as a model may see them


def plan_asserts(source: str, place: str = "The tests", function: str | None = None) -> AssertPlan:
    """`function` is the problem's entry point, which a `check(candidate)` that nothing calls is given."""
    try:
        source += _missing_calls(parse_quietly(source), function)
        tree = parse_quietly(source)
        with _quietly():
            compile(tree, "tests", "exec", dont_inherit=True)
            free = _free_names(symtable.symtable(source, "tests", "exec"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        cause = getattr(error, "msg", error)
        raise CasebookError(f"{place}{line}: this is not valid Python ({cause}). Mend the line.") from error
    asserting = _asserting_functions(tree)
    tests = tuple(position for position, statement in enumerate(tree.body) if _asserts(statement, asserting))
    if not tests:
        raise CasebookError(f"{place}: no assert would run. Write lines such as: assert add(1, 2) == 3")
    dotted = {
        n.value.id for n in ast.walk(tree) if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name)
    }
    calls = _calls(tree)
    modules = (free & dotted & sys.stdlib_module_names) - calls.keys()
    names = {name for name in free - modules if not hasattr(builtins, name) and not name.startswith("__")}
    names |= _imported_from_program(tree) | ({function} if function else set())
    if not names and PROGRAM_MODULE not in source:
        # The function under test has the name of a built-in one, as in `assert sum(10, 15) == 6`.
        names = set(list(filter(free.__contains__, calls))[:1])
    signatures = tuple(_signature(name, calls.get(name)) for name in sorted(names))
    return AssertPlan(source, tests, tuple(sorted(names)), tuple(sorted(modules)), signatures)


def parse_quietly(source: str) -> ast.Module:
    """Raises only `SyntaxError`."""
    try:
        with _quietly():
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError("it is too complex, or holds a null byte") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Warnings about a user's escapes are not for the terminal. The filter is global, hence the lock."""
    with _PARSING, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _missing_calls(tree: ast.Module, function: str | None) -> str:
    """Tests that are defined and never called would pass any program."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    lines = []
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name not in used:
            if node.name.startswith("test") or (node.name == "check" and not node.args.args):
                lines.append(f"\n{node.name}()")
            elif node.name == "check" and function:
                lines.append(f"\ncheck({function})")
        elif isinstance(node, ast.ClassDef):
            lines += [f"\n{call}" for call in _method_calls(node)]
    return "".join(lines)


def _method_calls(node: ast.ClassDef) -> list[str]:
    """Lines that run the tests of a class in the manner of unittest or of pytest."""
    methods = [one.name for one in node.body if isinstance(one, ast.FunctionDef) and one.name[:4] == "test"]
    if any(ast.unparse(base).endswith("TestCase") for base in node.bases):
        return [f"__import__('unittest').TestSuite([{node.name}({name!r})]).debug()" for name in methods]
    return [f"{node.name}().{name}()" for name in methods if node.name.startswith("Test")]


def _free_names(module: symtable.SymbolTable) -> set[str]:
    used: set[str] = set()
    bound: set[str] = set()
    tables = [module]
    while tables:
        table = tables.pop()
        tables += table.get_children()
        for symbol in table.get_symbols():
            if table is module or symbol.is_global():
                (bound if symbol.is_assigned() or symbol.is_imported() else used).add(symbol.get_name())
    return used - bound


def _executed(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run with a statement, which leaves out the bodies of functions that it defines."""
    if not isinstance(node, _Function | ast.Lambda):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _executed(child)


def _asserts(statement: ast.stmt, functions: set[str]) -> bool:
    return any(
        isinstance(node, ast.Assert | ast.Raise)
        or (isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in functions)
        or (isinstance(node, ast.Attribute) and (node.attr in functions or node.attr.startswith("assert")))
        or (isinstance(node, ast.Attribute) and node.attr == "TestSuite")
        for node in _executed(statement)
    )


def _asserting_functions(tree: ast.Module) -> set[str]:
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    found: set[str] = set()
    while more := {f.name for f in functions if any(_asserts(line, found) for line in f.body)} - found:
        found |= more
    return found


def _imported_from_program(tree: ast.Module) -> set[str]:
    imports = [n for n in ast.walk(tree) if isinstance(n, ast.ImportFrom) and n.module == PROGRAM_MODULE]
    return {alias.name for node in imports for alias in node.names} - {"*"}


def _calls(tree: ast.Module) -> dict[str, list[ast.Call]]:
    calls: dict[str, list[ast.Call]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            calls.setdefault(node.func.id, []).append(node)
    return calls


def _signature(name: str, calls: list[ast.Call] | None) -> str:
    """How the tests call a name, without any of their values."""
    if not calls:
        return name
    if any(isinstance(argument, ast.Starred) for call in calls for argument in call.args):
        return f"{name}(...)"
    counts = [len(call.args) for call in calls]
    positional = [f"arg{n}" + ("=..." if n > min(counts) else "") for n in range(1, max(counts) + 1)]
    named = sorted({f"{keyword.arg}=..." for call in calls for keyword in call.keywords if keyword.arg})
    return f"{name}({', '.join(positional + named)})"
