"""LiveCodeBench Pro problems: config.yaml, testdata/ and a testlib checker."""

from collections.abc import Iterator

from casebook.errors import CasebookError
from casebook.problems.jury import find_submissions
from casebook.problems.problem import Checker, Problem, Test, single_file_checker
from casebook.problems.problem_files import Contents
from casebook.problems.scoring import Scoring, Subtask
from casebook.problems.yaml_config import ProblemConfig, read_config


def read_livecodebench_pro(contents: Contents) -> Problem:
    settings = read_config(contents, "config.yaml")
    interactive = settings.choice("type", "default", "interactive") == "interactive"
    statement = contents.first("statement.txt", "statement.md", "problem.md")
    subtasks = list(_subtasks(contents, settings))
    return Problem(
        contents,
        statement=contents.text(statement).strip() if statement else "",
        tests=tuple(test for _, tests in subtasks for test in tests),
        scoring=_scoring(settings, subtasks),
        checkers=_checkers(contents, settings, interactive),
        interactive=interactive,
        time_ms=_time(settings) or 1000,
        memory_mb=_memory(settings) or 256,
        output_mb=128,
        submissions=find_submissions(contents),
        languages=("cpp",),
    )


def _time(settings: ProblemConfig) -> int | None:
    return settings.milliseconds("time_limit", "s") or settings.milliseconds("time", "s")


def _memory(settings: ProblemConfig) -> int | None:
    return settings.megabytes("memory_limit") or settings.megabytes("memory")


def _checkers(contents: Contents, settings: ProblemConfig, interactive: bool) -> tuple[Checker, ...]:
    key = "interactor" if interactive else "checker"
    usual = ("interactor.cc", "interactor.cpp") if interactive else ("chk.cc", "checker.cpp")
    name = settings.text(key) or contents.first(*usual)
    if name is None and not interactive:
        return ()
    if name is None or name not in contents:
        raise settings.wrong(key, "Name a source file that is in the problem.")
    return (single_file_checker(contents, name, "testlib"),)


def _subtasks(contents: Contents, settings: ProblemConfig) -> Iterator[tuple[ProblemConfig, list[Test]]]:
    def numbered(side: str, number: int, suffix: str) -> str:
        return f"{settings.text(f'{side}_prefix') or ''}{number}{settings.text(f'{side}_suffix') or suffix}"

    done = 0
    for subtask in settings.sections("subtasks"):
        if (count := subtask.number("n_cases")) is None:
            cases = [(c.text("input") or "", c.text("output") or "", c) for c in subtask.sections("cases")]
            yield subtask, [_test(contents, given, wanted, subtask, case) for given, wanted, case in cases]
            continue
        numbers = range(done + 1, done + int(count) + 1)
        names = ((numbered("input", n, ".in"), numbered("output", n, ".ans")) for n in numbers)
        yield subtask, [_test(contents, *pair, subtask, subtask) for pair in names]
        done += int(count)


def _scoring(settings: ProblemConfig, subtasks: list[tuple[ProblemConfig, list[Test]]]) -> Scoring:
    """A lone subtask is only a list of the tests. Of several, each earns its score times its worst test."""
    stated = settings.number("max_points")
    scores = [config.number("score") or 0 for config, _ in subtasks]
    if len(subtasks) < 2 or not all(scores):
        alone = scores[0] if len(scores) == 1 and not stated else 0
        return Scoring(full_marks=stated or 1, worth=alone or 1, or_as_they_are=alone > 1)
    parts = tuple(
        Subtask(tuple(test.name for test in tests), "avg" if config.text("type") == "sum" else "min", score)
        for (config, tests), score in zip(subtasks, scores, strict=True)
    )
    return Scoring(Subtask(parts, "sum"), full_marks=stated or 1, or_as_they_are=not stated)


def _test(contents: Contents, given: str, wanted: str, subtask: ProblemConfig, case: ProblemConfig) -> Test:
    stem = f"testdata/{wanted.removesuffix('.out').removesuffix('.ans')}"
    answer = contents.first(f"{stem}.ans", f"testdata/{wanted}", f"{stem}.out")
    if f"testdata/{given}" not in contents or answer is None:
        missing = given if answer else wanted
        raise CasebookError(f"{case.place} needs testdata/{missing}, which is not there. Add it.")
    return Test(
        given.removesuffix(".in"),
        f"testdata/{given}",
        answer,
        time_ms=_time(case) or _time(subtask),
        memory_mb=_memory(case) or _memory(subtask),
    )
