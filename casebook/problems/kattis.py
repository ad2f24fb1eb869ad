"""ICPC and Kattis problem packages, in the legacy format and the current one."""

import math
import re
from functools import cache
from pathlib import PurePosixPath

from casebook.errors import CasebookError
from casebook.problems.jury import find_submissions
from casebook.problems.kattis_scoring import read_scoring
from casebook.problems.problem import (
    Checker,
    Derivation,
    Example,
    OutputComparison,
    Problem,
    Test,
    fill_constants,
)
from casebook.problems.problem_files import Contents
from casebook.problems.statements import without_comments
from casebook.problems.yaml_config import ProblemConfig, read_config

_TYPICAL_MEMORY_MB = 2048  # the format's own suggestion for a package that states none


def read_kattis_package(contents: Contents) -> Problem:
    settings = read_config(contents, "problem.yaml") if "problem.yaml" in contents else ProblemConfig({}, "")
    kinds = settings.words("type") + settings.words("validation")
    legacy = (settings.text("problem_format_version") or "legacy").startswith("legacy")
    if unsupported := {"multi-pass", "submit-answer"}.intersection(kinds):
        raise CasebookError(
            f"{contents.path} is {min(unsupported)}, which casebook cannot judge. Leave it out."
        )
    interactive = "interactive" in kinds
    checkers = _validators(contents)
    if not checkers and (interactive or "custom" in kinds):
        raise CasebookError(f"{contents.path} asks for its own validator. Add it under output_validators/.")
    constants = _constants(settings.section("constants"))
    statement, heading = _statement(contents)
    limits = settings.section("limits")
    time_ms = limits.milliseconds("time_limit", "s") or _judges_time_limit(contents)
    tests = _tests(contents, settings.words("validator_flags"), constants, compared=not checkers)
    return Problem(
        contents,
        statement=fill_constants(statement, constants),
        tests=tests,
        examples=_examples(contents, tests, interactive),
        checkers=checkers,
        interactive=interactive,
        time_ms=time_ms,
        derivation=None if time_ms else _derivation(limits, legacy),
        memory_mb=limits.megabytes("memory") or _TYPICAL_MEMORY_MB,
        output_mb=limits.megabytes("output") or 64,
        included=tuple(contents.under("include")),
        constants=constants,
        submissions=find_submissions(contents, legacy=legacy),
        scoring=read_scoring(contents, settings, [test.name for test in tests], legacy),
        statement_folder="statement" if contents.under("statement") else "problem_statement",
        title=_title(settings) or heading,
        source=settings.text("source") if isinstance(settings.values.get("source"), str) else None,
        languages=tuple(name for name in settings.words("languages") if name != "all"),
        tags=settings.words("keywords"),
    )


def _title(settings: ProblemConfig) -> str | None:
    if not isinstance(settings.values.get("name"), dict):
        return settings.text("name")
    names = settings.section("name")
    return names.text("en") or next(map(names.text, names.values), None)


def _constants(section: ProblemConfig) -> dict[str, str]:
    constants: dict[str, str] = {}
    for name, value in section.values.items():
        forms = (
            section.section(name)
            if isinstance(value, dict)
            else ProblemConfig({"value": value}, section.place)
        )
        constants |= {f"{name}.{form}": forms.text(form) or "" for form in forms.values}
        constants[name] = forms.text("value") or ""
    return constants


def _statement(contents: Contents) -> tuple[str, str | None]:
    """The statement, in English if there is one, and the title that it gives itself."""
    pattern = re.compile(r"(problem_)?statement/problem(\.[\w-]+)?\.(md|tex|txt)")
    names = sorted(filter(pattern.fullmatch, contents.sizes))
    if not names:
        return "", None
    name = min(names, key=lambda one: ".en." not in one and one.count(".") > 1)
    text = contents.text(name)
    if not name.endswith(".tex"):
        return re.sub(r"(?s)<!--.*?-->|\{\{(nextsample|remainingsamples)\}\}", "", text).strip(), None
    text = without_comments(text)
    heading = re.search(r"\\problemname\{(.*)\}", text)
    text = re.sub(r"\\problemname\{(.*)\}", r"# \1", text)
    text = re.sub(r"\\(?:sub)*section\*?\{(.*)\}", r"## \1", text)
    return text.strip(), heading[1] if heading else None


def _judges_time_limit(contents: Contents) -> int | None:
    """The limit that DOMjudge and Kattis's tools keep beside problem.yaml."""
    for name, pattern in (
        (".timelimit", r"(\S+)"),
        ("domjudge-problem.ini", r"(?m)^timelimit\s*=\s*['\"]?([^'\"\s]+)"),
    ):
        if name in contents and (found := re.search(pattern, contents.text(name))):
            return ProblemConfig({"timelimit": found[1]}, contents.place(name)).milliseconds("timelimit", "s")
    return None


def _derivation(limits: ProblemConfig, legacy: bool) -> Derivation:
    if legacy:
        return Derivation(limits.number("time_multiplier") or 5.0, 1000)
    multiplier = limits.section("time_multipliers").number("ac_to_time_limit") or 2.0
    return Derivation(multiplier, limits.milliseconds("time_resolution", "s") or 1000)


def _validators(contents: Contents) -> tuple[Checker, ...]:
    programs: dict[str, list[str]] = {}
    if names := contents.under("output_validator"):
        programs[""] = names
    for name in contents.under("output_validators"):
        # A loose header serves the loose source files beside it.
        programs.setdefault(name.split("/")[1] if name.count("/") > 1 else "", []).append(name)
    checkers = []
    for names in programs.values():
        folder = min((name.rpartition("/")[0] for name in names), key=len)
        checkers.append(Checker("icpc", {name.removeprefix(f"{folder}/"): name for name in names}))
    return tuple(checkers)


def _tests(
    contents: Contents, flags: tuple[str, ...], constants: dict[str, str], *, compared: bool
) -> tuple[Test, ...]:
    @cache
    def read(name: str) -> ProblemConfig:
        return read_config(contents, name)

    def inherited(stem: str, *keys: str) -> tuple[str, ...]:
        groups = [
            f"{up}/{file}.yaml" for up in PurePosixPath(stem).parents for file in ("test_group", "testdata")
        ]
        for name in filter(contents.__contains__, [f"{stem}.yaml", *groups]):
            for key in filter(read(name).__contains__, keys):
                nested = isinstance(read(name).values[key], dict)
                words = read(name).section(key).words("flags") if nested else read(name).words(key)
                return tuple(fill_constants(word, constants) for word in words)
        return ()

    names = contents.under("data/sample") + contents.under("data/secret")
    if any(".files/" in name for name in names):
        raise CasebookError(
            f"{contents.path} has tests with .files, which casebook cannot judge. Leave it out."
        )
    tests = []
    for stem in [name.removesuffix(".in") for name in names if name.endswith(".in")]:
        if f"{stem}.ans" not in contents:
            raise CasebookError(f"{contents.place(stem)}.in has no answer. Add {stem}.ans beside it.")
        own = flags + inherited(stem, "output_validator_args", "output_validator_flags")
        tests.append(
            Test(
                stem.removeprefix("data/"),
                f"{stem}.in",
                f"{stem}.ans",
                visible=stem.startswith("data/sample/"),
                comparison=_comparison(own, contents.place(stem)) if compared else OutputComparison(),
                checker_arguments=own,
                arguments=inherited(stem, "args"),
            )
        )
    return tuple(tests)


def _comparison(flags: tuple[str, ...], place: str) -> OutputComparison:
    """What the format's default validator does with these flags."""
    tolerances: dict[str, float] = {}
    words = iter(flags)
    for word in words:
        if word in ("case_sensitive", "space_change_sensitive"):
            continue
        try:
            amount = float(next(words, ""))
        except ValueError:
            amount = math.nan
        if not re.fullmatch("float_(absolute_|relative_)?tolerance", word) or not amount >= 0:
            raise CasebookError(
                f'{place}: the validator flag "{word}" is unknown or lacks its number. Write flags such as '
                '"case_sensitive" or "float_tolerance 1e-6".'
            )
        tolerances[word] = amount
    both = tolerances.get("float_tolerance")
    return OutputComparison(
        ignore_case="case_sensitive" not in flags,
        exact_spaces="space_change_sensitive" in flags,
        absolute=tolerances.get("float_absolute_tolerance", both),
        relative=tolerances.get("float_relative_tolerance", both),
        exact_integers=False,
    )


def _examples(contents: Contents, tests: tuple[Test, ...], interactive: bool) -> tuple[Example, ...]:
    if interactive:
        return tuple(Example(name) for name in contents.under("data/sample") if name.endswith(".interaction"))
    stems = [(f"data/{test.name}", test) for test in tests if test.visible]
    return tuple(
        Example(
            contents.first(f"{stem}.in.statement") or test.input,
            contents.first(f"{stem}.ans.statement", f"{stem}.out") or test.answer,
        )
        for stem, test in stems
    )
