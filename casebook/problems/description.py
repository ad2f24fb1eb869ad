"""What a bank needs to know about a problem, without running anything."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from msgspec import Struct

from casebook.cases.case import Case
from casebook.problems.languages import BASIC, Language, find_language, load_languages
from casebook.problems.loader import load_problem, problem_of
from casebook.problems.problem import Problem
from casebook.problems.repository.task import is_task, load_task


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
    any_language: bool = False
    points_hash: str | None = None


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
        any_language=problem.takes_any_language,
        points_hash=problem.points_hash(),
    )


def has_hidden_tests(root: Path, case: Case) -> bool:
    """False where a model could pass by printing the examples that it was shown."""
    if case.coding is None:
        return False
    if case.coding.repository:
        return True
    problem = problem_of(root, case.coding)
    return bool(problem.asserts) or any(not test.visible for test in problem.tests)


def _first_language(problem: Problem, languages: Mapping[str, Language]) -> str | None:
    """The choice is in the question's hash, so it must not move when more languages are shipped."""
    known = [language.name for name in problem.languages if (language := find_language(languages, name))]
    preferred = [name for name in known if name in (*BASIC, "pypy")]
    return next(iter(preferred or known or problem.languages), None)
