"""The one place where options are settled: a flag, then the stored run, casebook.toml and the default."""

from collections.abc import Mapping
from typing import Any, cast

from casebook.errors import CasebookError
from casebook.options import RunOptions, flag, has_supplied_answers, only, options_of
from casebook.settings import Settings


def resolve(
    settings: Settings,
    flags: RunOptions,
    stored: Mapping[str, object] | None = None,
    *,
    group: Any = RunOptions,
) -> RunOptions:
    """`stored` is what an earlier run had. A None there voids the line of casebook.toml.

    Only the options of `group` are taken from there, and its defaults hold.
    """
    declared = options_of(RunOptions, group)
    defaults = {name: option.default for name, option in declared.items() if option.default is not None}
    options: dict[str, Any] = {**defaults, **overlay(flags, {**only(settings.run, group), **(stored or {})})}
    if "agent" in options or "work_trees" in options:
        options["mode"] = flags.get("mode", "agent")
    agent = settings.agents.get(options.get("agent", ""))
    if agent and not agent.takes_model and "model" not in flags:
        options.pop("model", None)
    _refuse_contradictions(flags, cast(RunOptions, options))
    return cast(RunOptions, options)


def overlay(flags: RunOptions, below: Mapping[str, object]) -> RunOptions:
    """Flags over other options, less those that the flags void."""
    voided = {name for each in flags for name in options_of(RunOptions)[each].replaces}
    if flags.get("mode", "agent") != "agent":
        voided.add("agent")
    kept = {name: value for name, value in below.items() if name not in voided and value is not None}
    return cast(RunOptions, kept | dict(flags))


def _refuse_contradictions(flags: RunOptions, options: RunOptions) -> None:
    needed, mode = {name: options_of(RunOptions)[name].mode for name in flags}, options["mode"]
    if astray := [name for name in flags if needed[name] not in (None, mode)]:
        raise CasebookError(
            *(
                f"{flag(name)} is for {needed[name]} mode, and this run is in {mode} mode. "
                f"Give --mode {needed[name]}, or leave it out."
                for name in astray
            )
        )
    if "agent" in options and has_supplied_answers(options):
        raise CasebookError("Supplied answers need no agent. Leave out --agent, or the answers.")
