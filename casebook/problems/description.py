"""What a bank needs to know about a problem, without running anything."""

import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from msgspec import Struct

from casebook.cases.case import Case
from casebook.problems.languages import Language, find_language, language_of, load_languages
from casebook.problems.loader import load_problem, problem_of, problem_path
from casebook.problems.problem import Problem
from casebook.problems.repository.task import is_task, load_task

_REJECTED = re.compile(
    "wrong_answer|run_?time_error|(time|memory|output)_limit_exceeded|rejected|brute_force|partially_accepted"
)


class Description(Struct, frozen=True):
    """`hash` covers all that decides a verdict. `language` is the problem's first choice, if it has one."""

    statement: str
    hash: str
    repository: bool = False
    title: str | None = None
    language: str | None = None
    difficulty: str | None = None
    tags: tuple[str, ...] = ()
    published_at: date | None = None
    id: str | None = None
    source: str | None = None


class KnownSolution(Struct, frozen=True):
    """A program whose fate is known. Its language may differ from its case's; a patch's is `diff`."""

    name: str
    language: str
    code: str
    should_pass: bool


def describe(path: Path) -> Description:
    if is_task(path):
        task = load_task(path)
        return Description(task.statement, task.hash, repository=True, title=task.title)
    problem = load_problem(path)
    return Description(
        problem.statement,
        problem.hash(),
        title=problem.title,
        language=_first_language(problem, load_languages(path)),
        difficulty=problem.difficulty,
        tags=problem.tags,
        published_at=problem.published_at,
        id=problem.id,
        source=problem.source,
    )


def has_hidden_tests(root: Path, case: Case) -> bool:
    """False where a model could pass by printing the examples that it was shown."""
    if case.coding is None:
        return False
    if case.coding.repository:
        return True
    problem = problem_of(root, case.coding)
    return bool(problem.asserts) or any(not test.visible for test in problem.tests)


def known_solutions(root: Path, case: Case) -> list[KnownSolution]:
    """The row's reference and bad answers, then the problem's own, in the languages that can be run."""
    coding = case.coding
    if coding is None:
        return []
    language = "diff" if coding.repository else coding.language
    in_row = [("expected", case.expected, True), ("bad_answer", case.bad_answer, False)]
    known = [KnownSolution(name, language, code, passes) for name, code, passes in in_row if code.strip()]
    if not coding.problem:
        return known
    path = problem_path(root, coding.problem)
    if not coding.repository:
        return known + jury_solutions(load_problem(path), load_languages(root))
    patch = load_task(path).reference_patch
    return [*known, KnownSolution("reference patch", language, patch, True)] if patch else known


def jury_solutions(problem: Problem, languages: Mapping[str, Language]) -> list[KnownSolution]:
    known = []
    for submission in problem.submissions:
        accepted = submission.verdict == "accepted"
        language = language_of(languages, submission.file)
        if language and (accepted or _REJECTED.fullmatch(submission.verdict)):
            code = problem.code(submission.file).decode(errors="replace")
            if not re.match(r"#!.*(python|pypy)2", code):
                name = submission.file.removeprefix("submissions/")
                known.append(KnownSolution(name, language.name, code, accepted))
    return known


def _first_language(problem: Problem, languages: Mapping[str, Language]) -> str | None:
    known = (language.name for name in problem.languages if (language := find_language(languages, name)))
    return next(known, problem.languages[0] if problem.languages else None)
