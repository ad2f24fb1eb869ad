"""From a path, or from a case, to a problem."""

import math
from pathlib import Path

from msgspec.structs import replace

from casebook.cases.case import Coding, Terms
from casebook.errors import CasebookError
from casebook.files import inside
from casebook.problems.casebook_format import is_casebook_problem, read_casebook_problem
from casebook.problems.kattis import read_kattis_package
from casebook.problems.livecodebench_pro import read_livecodebench_pro
from casebook.problems.problem import DEFAULT_MEMORY_MB, DEFAULT_TIME_MS, Example, Problem, Test
from casebook.problems.problem_files import open_contents
from casebook.problems.yaml_config import read_config


def load_problem(path: Path) -> Problem:
    """Read a folder or zip in any of the three formats. Test data stays on disk until it is asked for."""
    contents = open_contents(path)
    settings = read_config(contents, "problem.yaml") if "problem.yaml" in contents else None
    packaged = bool(contents.under("data/secret") or contents.under("data/sample"))
    if settings and (is_casebook_problem(settings) or not packaged):
        problem = read_casebook_problem(contents, settings)
    elif packaged:
        problem = read_kattis_package(contents)
    elif "config.yaml" in contents:
        problem = read_livecodebench_pro(contents)
    else:
        raise CasebookError(f"{path} has no problem.yaml or config.yaml. Name the folder that holds one.")
    if not problem.tests and not problem.asserts:
        raise CasebookError(f"{path} has no tests. Add pairs of files such as tests/1.in and tests/1.out.")
    return problem


def problem_path(root: Path, relative: str) -> Path:
    path = inside(root, relative)
    if path is None:
        raise CasebookError(f"The problem {relative} is outside the workspace. Move it under {root}.")
    return path


def problem_of(root: Path, coding: Coding, *, unchanged: bool = False) -> Problem:
    """A case's problem, with what its row adds: more tests, limits and a tolerance, and the run's terms.

    With `unchanged`, the problem's files must be as they were when the bank was read.
    """
    problem = load_problem(problem_path(root, coding.problem)) if coding.problem else Problem()
    if unchanged and coding.problem and _has_changed(problem, coding):
        raise CasebookError(
            f"The problem {coding.problem} has changed since this run began. "
            "Put it back as it was, or grade by the new tests with `casebook regrade`."
        )
    own = [
        Test(str(number), _with_line_end(test.input), test.output.encode(), test.visible)
        for number, test in enumerate(coding.tests, 1)
    ]
    scoring = problem.scoring
    if scoring.root and own:  # they are in no subtask, and must not be dropped
        required = (*scoring.root.requires, *(test.name for test in own))
        scoring = replace(scoring, root=replace(scoring.root, requires=required))
    problem = replace(
        problem,
        scoring=scoring,
        tests=tuple(_under_row(test, coding) for test in (*problem.tests, *own)),
        examples=problem.examples + tuple(Example(test.input, test.answer) for test in own if test.visible),
        asserts="\n".join(filter(None, (problem.asserts, coding.asserts))),
        time_ms=coding.time_limit_ms or problem.time_ms,
        derivation=None if coding.time_limit_ms else problem.derivation,
        memory_mb=coding.memory_limit_mb or problem.memory_mb,
    )
    return _under_terms(problem, coding.terms) if coding.terms else problem


def _has_changed(problem: Problem, coding: Coding) -> bool:
    other_points = coding.points_hash is not None and coding.points_hash != problem.points_hash()
    return other_points or coding.problem_hash not in (None, problem.hash())


def scaled(limit: int | None, factor: float) -> int | None:
    return limit and math.ceil(round(limit * factor, 6))


def _under_terms(problem: Problem, terms: Terms) -> Problem:
    if problem.derivation and terms.derived_ms:
        problem = replace(problem, time_ms=terms.derived_ms, derivation=None)
    time, memory = terms.time_factor, terms.memory_factor
    if time == memory == 1:
        return problem
    return replace(
        problem,
        time_ms=scaled(problem.time_ms or DEFAULT_TIME_MS, time),
        memory_mb=scaled(problem.memory_mb or DEFAULT_MEMORY_MB, memory),
        tests=tuple(
            replace(test, time_ms=scaled(test.time_ms, time), memory_mb=scaled(test.memory_mb, memory))
            for test in problem.tests
        ),
    )


def _with_line_end(text: str) -> bytes:
    """Nobody ends a cell with a line break, but programs count on one."""
    return (text if not text or text.endswith("\n") else f"{text}\n").encode()


def _under_row(test: Test, coding: Coding) -> Test:
    if coding.tolerance is not None:
        tolerant = replace(test.comparison, absolute=coding.tolerance, relative=coding.tolerance)
        test = replace(test, comparison=replace(tolerant, exact_integers=True))
    return replace(
        test,
        time_ms=None if coding.time_limit_ms else test.time_ms,
        memory_mb=None if coding.memory_limit_mb else test.memory_mb,
    )
