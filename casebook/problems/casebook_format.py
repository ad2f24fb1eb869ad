"""casebook's own problem folder: problem.yaml, a statement, and pairs of .in and .out files."""

import difflib
import json
import re
from typing import cast, get_args

from casebook.errors import CasebookError
from casebook.problems.asserts import plan_asserts
from casebook.problems.jury import find_submissions
from casebook.problems.problem import (
    Checker,
    Example,
    OutputComparison,
    Problem,
    Scenario,
    Test,
    single_file_checker,
)
from casebook.problems.problem_files import Contents, natural_order
from casebook.problems.scoring import Scoring
from casebook.problems.yaml_config import ProblemConfig

_JUDGING_KEYS = (
    *("prompt", "tests", "time_limit_ms", "memory_limit_mb", "output_limit_mb", "tolerance", "checker"),
    *("interactor", "checker_style", "function", "asserts", "starter", "completes_starter", "rules"),
)
_VISIBLE = re.compile(r"(^|/)(samples?|examples?|public|visible)([/_\d-]|$)", re.IGNORECASE)
_HIDDEN = re.compile(r"(^|/)(private|secret|hidden)[^/]*/", re.IGNORECASE)


def is_casebook_problem(settings: ProblemConfig) -> bool:
    return any(key in settings for key in _JUDGING_KEYS)


def read_casebook_problem(contents: Contents, settings: ProblemConfig) -> Problem:
    settings.choice("format_version", "1")
    _refuse_slips(settings)
    statement = _file(contents, settings, "prompt") or contents.first("problem.md", "statement.md")
    starter, asserts = _file(contents, settings, "starter"), _file(contents, settings, "asserts")
    interactive = "interactor" in settings
    tests = _tests(contents, settings, answered=not interactive)
    transcripts = [Example(name) for name in sorted(contents.sizes) if name.endswith(".interaction")]
    shown = [Example(test.input, test.answer) for test in tests if test.visible]
    livecodebench = settings.choice("rules", "casebook", "livecodebench") == "livecodebench"
    problem = Problem(
        contents,
        statement=contents.text(statement).strip() if statement else "",
        tests=tests,
        examples=tuple([one for one in transcripts if _is_visible(str(one.input))] if interactive else shown),
        asserts=contents.text(asserts) if asserts else "",
        function=settings.text("function"),
        starter=contents.text(starter) if starter else "",
        completes_starter=settings.flag("completes_starter"),
        livecodebench=livecodebench,
        scenario=_scenario(settings) if livecodebench else None,
        scoring=Scoring(full_marks=settings.number("max_points") or 1),
        statement_folder=(statement or "").rpartition("/")[0],
        checkers=_checkers(contents, settings),
        interactive=interactive,
        time_ms=settings.milliseconds("time_limit_ms", "ms"),
        memory_mb=settings.megabytes("memory_limit_mb"),
        output_mb=settings.megabytes("output_limit_mb") or 64,
        submissions=find_submissions(contents),
        id=settings.text("id"),
        title=settings.text("title") or settings.text("name"),
        source=settings.text("source"),
        languages=settings.words("languages", ",") or settings.words("language"),
        difficulty=settings.text("difficulty"),
        tags=settings.words("topics", ",") or settings.words("tags", ","),
        published_at=settings.day("published_at"),
    )
    if asserts:
        plan_asserts(problem.asserts, contents.place(asserts), problem.function)
    if problem.function and problem.checkers:
        raise settings.wrong("function", "A checker reads printed output, so take one of the two away.")
    return problem


def expected_return(problem: Problem, test: Test) -> object:
    """The value that a function must return, once its arguments are known to be JSON too."""
    try:
        for line in filter(bytes.strip, problem.data(test.input).split(b"\n")):
            json.loads(line)
        return json.loads(problem.data(test.answer))
    except (ValueError, RecursionError) as error:
        raise CasebookError(
            f"Test {test.name} is not JSON: {error}. Write one argument on each line of the input, "
            "and the value to return as the output."
        ) from error


def _scenario(settings: ProblemConfig) -> Scenario | None:
    chosen = settings.choice("scenario", "code-generation", *get_args(Scenario))
    return None if chosen == "code-generation" else cast(Scenario, chosen)


def _refuse_slips(settings: ProblemConfig) -> None:
    """Other keys are the user's notes, but a misspelt limit would silently change verdicts."""
    for key in settings.values:
        if key not in _JUDGING_KEYS and (close := difflib.get_close_matches(key, _JUDGING_KEYS, 1, 0.85)):
            raise CasebookError(f"{settings.place}: {key} is not a setting. Write {close[0]}.")


def _file(contents: Contents, settings: ProblemConfig, key: str) -> str | None:
    name = settings.text(key)
    if name is None:
        return None
    name = name.replace("\\", "/").removeprefix("./")
    if name not in contents:
        raise settings.wrong(key, "Name a file that is in the problem's folder.")
    return name


def _checkers(contents: Contents, settings: ProblemConfig) -> tuple[Checker, ...]:
    if "interactor" in settings and "checker" in settings:
        raise settings.wrong("checker", "The interactor gives the verdict, so take the checker away.")
    name = _file(contents, settings, "interactor") or _file(contents, settings, "checker")
    if name is None:
        return ()
    styles = ("testlib", "icpc") if b"testlib.h" in contents.read(name) else ("icpc", "testlib")
    testlib = settings.choice("checker_style", *styles) == "testlib"
    return (single_file_checker(contents, name, "testlib" if testlib else "icpc"),)


def _is_visible(name: str) -> bool:
    return bool(_VISIBLE.search(name.rpartition(".")[0])) and not _HIDDEN.search(name)


def _tests(contents: Contents, settings: ProblemConfig, *, answered: bool) -> tuple[Test, ...]:
    """`tests` may name the hidden tests' folder. Where there is no such folder, every pair counts."""
    folder = (settings.text("tests") or "").removeprefix("./").rstrip("/")
    if ".." in folder.split("/") or folder.startswith("/"):
        raise settings.wrong("tests", "Name a folder inside the problem's own.")
    chosen = set(contents.under(folder) or contents.sizes)
    names = [n for n in contents.sizes if n.endswith(".in") and (n in chosen or _is_visible(n))]
    tolerance = settings.number("tolerance")
    tests = []
    for name in sorted(names, key=lambda name: (not _is_visible(name), natural_order(name), name)):
        stem = name.removesuffix(".in")
        answer = contents.first(f"{stem}.out", f"{stem}.ans")
        if answer is None and answered:
            raise CasebookError(f"{contents.place(name)} has no answer. Add {stem}.out beside it.")
        comparison = OutputComparison(absolute=tolerance, relative=tolerance)
        tests.append(Test(stem.removeprefix("tests/"), name, answer or b"", _is_visible(name), comparison))
    return tuple(tests)
