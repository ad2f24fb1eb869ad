"""The subtasks of a scoring package, from testdata.yaml (legacy) or test_group.yaml."""

import math
from collections.abc import Iterator
from typing import cast

from msgspec.structs import replace

from casebook.errors import CasebookError
from casebook.problems.problem_files import Contents
from casebook.problems.scoring import Aggregation, Scoring, Subtask
from casebook.problems.yaml_config import ProblemConfig, read_config

_LEGACY_KEYS = ("accept_score", "reject_score", "range", "grader_flags", "on_reject")
_CURRENT_KEYS = ("max_score", "score_aggregation", "require_pass")
_USUAL_MAXIMUM = 100


class _Groups:
    """A group is a folder under data/, which is itself the group with no name."""

    def __init__(self, contents: Contents, tests: list[str]) -> None:
        self.tests = tests
        self.configs: dict[str, ProblemConfig] = {}
        for name in contents.under("data"):
            folder, _, file = name.rpartition("/")
            if file in ("testdata.yaml", "test_group.yaml"):
                config = read_config(contents, name)
                # Drafts of the current format kept these under `scoring`.
                draft = config.section("scoring").values
                renamed = {"score": "max_score", "aggregation": "score_aggregation"}
                config.values |= {renamed.get(key, key): value for key, value in draft.items()}
                self.configs[folder.removeprefix("data").lstrip("/")] = config

    def mention(self, *keys: str) -> bool:
        return any(key in config for config in self.configs.values() for key in keys)

    def config(self, group: str) -> ProblemConfig:
        return self.configs.get(group) or ProblemConfig({}, group)

    def under(self, group: str) -> list[str]:
        return [name for name in self.tests if not group or name.startswith(f"{group}/")]

    def parts(self, group: str) -> Iterator[tuple[str, bool]]:
        """Its own tests and subgroups in order, each with whether it is a test."""
        depth = group.count("/") + 2 if group else 1
        for name in sorted({"/".join(test.split("/")[:depth]) for test in self.under(group)}):
            yield name, name in self.tests


def read_scoring(contents: Contents, settings: ProblemConfig, tests: list[str], legacy: bool) -> Scoring:
    if "scoring" not in settings.words("type"):
        return Scoring(pass_fail=True)
    try:
        return _scoring(_Groups(contents, tests), settings, legacy)
    except CasebookError as error:
        return Scoring(pass_fail=True, unread=str(error))


def _scoring(groups: _Groups, settings: ProblemConfig, legacy: bool) -> Scoring:
    tests = groups.tests
    if any(settings.section(key).text("objective") == "min" for key in ("scoring", "grading")):
        raise CasebookError("Fewer points are better in it, so they make no score from 0 to 100.")
    if any(config.text("grading") == "custom" for config in groups.configs.values()):
        raise CasebookError("It has a grader of its own, which casebook does not run.")
    if groups.mention(*_CURRENT_KEYS):
        secret = groups.config("secret")
        if secret.text("max_score") != "unbounded":
            return Scoring(_current(groups, "secret", _USUAL_MAXIMUM), full_marks=None)
    elif groups.mention(*_LEGACY_KEYS):
        root = _legacy(groups, "", {})
        bounded = any(subtask.maximum is not None for subtask in root.walk())
        return Scoring(root, full_marks=None, unbounded=not bounded)
    secret_tests = tuple(groups.under("secret") or tests)
    if legacy or groups.mention("max_score"):
        return Scoring(Subtask(secret_tests), unbounded=True)
    worth = _USUAL_MAXIMUM / max(1, len(secret_tests))
    return Scoring(Subtask(secret_tests, "sum", worth), or_as_they_are=True)


def _legacy(groups: _Groups, group: str, inherited: dict[str, object]) -> Subtask:
    own = groups.config(group)
    config = ProblemConfig(inherited | own.values, own.place)
    flags = config.words("grader_flags")
    parts = [
        name if is_test else _legacy(groups, name, config.values)
        for name, is_test in groups.parts(group)
        if not (name == "sample" and "ignore_sample" in flags)
    ]
    aggregation = next((flag for flag in reversed(flags) if flag in ("sum", "avg", "min", "max")), "sum")
    worth = config.number("accept_score")
    return Subtask(
        tuple(parts),
        cast(Aggregation, aggregation),
        worth=1 if worth is None else worth,
        maximum=_top_of_range(own),
        consolation=config.number("reject_score") or 0,
        breaks=config.choice("on_reject", "break", "continue") == "break",
        needs="none" if "always_accept" in flags else "any" if "accept_if_any_accepted" in flags else "all",
    )


def _top_of_range(config: ProblemConfig) -> float | None:
    try:
        _, top = map(float, config.words("range") or ("0", "inf"))
    except ValueError:
        raise config.wrong("range", "Write two numbers, such as 0 100.") from None
    return top if math.isfinite(top) else None


def _current(groups: _Groups, group: str, usual: float) -> Subtask:
    config = groups.config(group)
    stated = None if config.text("max_score") == "unbounded" else config.number("max_score")
    maximum = usual if stated is None else stated
    choices = ("sum", "pass-fail") if group == "secret" else ("pass-fail", "sum")
    aggregation = cast(Aggregation, config.choice("score_aggregation", *choices, "min"))
    folders = [name for name, is_test in groups.parts(group) if not is_test]
    required = []
    for name in config.words("require_pass"):
        if not (found := groups.under(name) or groups.under(f"secret/{name}")) and name != "sample":
            raise config.wrong("require_pass", f"There is no group {name}. Name one such as secret/group1.")
        required += found
    subtask = Subtask((), aggregation, maximum=maximum, requires=tuple(required))
    if not any(name in groups.configs for name in folders):
        tests = groups.under(group)
        worth = maximum / max(1, len(tests)) if aggregation == "sum" else maximum
        return replace(subtask, parts=tuple(tests), worth=worth)
    even = maximum / len(list(groups.parts(group))) if aggregation == "sum" else maximum
    parts = (name if is_test else _current(groups, name, even) for name, is_test in groups.parts(group))
    return replace(subtask, parts=tuple(parts), worth=even)
