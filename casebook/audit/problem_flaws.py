"""What `check` can tell of a problem without running anything: above all, that no answer could pass."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from casebook.audit.deep_check.result import Note
from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.text import excerpt

if TYPE_CHECKING:
    from casebook.problems.problem import Checker, Problem

_HOPELESS = "no answer could pass it"
_COMMENTS = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)


def flaws_in_problems(root: Path, cases: Sequence[Case]) -> Iterator[tuple[Case, Note]]:
    for case in cases:
        if case.coding and case.coding.problem_hash and not case.coding.repository:
            from casebook.problems.loader import problem_of

            with suppress(CasebookError):  # reading the bank has reported it
                problem = problem_of(root, case.coding)
                for note in (*_of_points(problem, case), *_of_tests(problem), *_of_statement(problem, case)):
                    yield case, note


def _of_points(problem: "Problem", case: Case) -> Iterator[Note]:
    from casebook.problems.scoring import Points

    scoring = problem.scoring
    if scoring.unread:
        yield Note("warning", f"its problem's points are ignored, and every test must pass. {scoring.unread}")
    if scoring.unbounded and problem.checkers:
        yield Note(
            "warning",
            "its problem declares no maximum score, so 1 point is full marks on a test. "
            "Otherwise give range in data/testdata.yaml, or max_score in data/secret/test_group.yaml.",
        )
    most = _most_points(problem, problem.checkers[0]) if problem.checkers else None
    if problem.checkers and most is None:
        return
    names = [test.name for test in problem.tests]
    try:
        best = scoring.score(names, dict.fromkeys(names, None if most is None else Points(most)))
    except CasebookError as error:
        yield Note("error", str(error))
        return
    if best and best.percent < case.pass_score:
        yield Note(
            "error",
            f"{_HOPELESS}: the best score is {best.percent:g}, and pass_score is {case.pass_score:g}. "
            "Mend the problem's points, or lower pass_score.",
        )


def _most_points(problem: "Problem", checker: "Checker") -> float | None:
    """Known only for a testlib checker that never says _ok, and whose points are all plain numbers."""
    if checker.style != "testlib" or not (checker.main or "").endswith((".cc", ".cpp", ".cxx")):
        return None
    sources = (problem.code(path) for name, path in checker.files.items() if name != "testlib.h")
    code = _COMMENTS.sub("", b"\n".join(sources).decode(errors="replace"))
    if "registerTestlibCmd" not in code and "registerInteraction" not in code:
        return None
    numbers = re.findall(r"\bquitp\s*\(\s*(\d+\.?\d*)\s*[,)]", code)
    if re.search(r"\b(_ok|_pc|_points|quitpi)\b", code) or len(numbers) != len(
        re.findall(r"\bquitp\b", code)
    ):
        return None
    return max(map(float, numbers), default=0)


def _of_tests(problem: "Problem") -> Iterator[Note]:
    assert problem.contents is not None
    sizes, most = problem.contents.sizes, problem.output_mb * 2**20
    answers = (test for test in problem.tests if isinstance(test.answer, str) and sizes[test.answer] > most)
    if not problem.checkers and (test := next(answers, None)):
        yield Note(
            "error",
            f"{_HOPELESS}: the answer of test {test.name} is larger than its output limit of "
            f"{problem.output_mb} MiB. Raise that limit in problem.yaml.",
        )


def _of_statement(problem: "Problem", case: Case) -> Iterator[Note]:
    from casebook.problems.statements import expand

    statement = expand(problem, case.user_input, [attachment.sha256 for attachment in case.attachments])
    if statement.unattached:
        yield Note(
            "warning",
            f"the model does not see its figures ({excerpt(', '.join(statement.unattached), 200)}). "
            "If they matter, name them under attachments, as PNG, JPEG or PDF files in the workspace.",
        )
    if statement.missing:
        yield Note(
            "warning",
            f"its statement shows {excerpt(', '.join(statement.missing), 200)}, which is not among the "
            "problem's samples or its statement's files. Add it there, or write it into the question.",
        )
