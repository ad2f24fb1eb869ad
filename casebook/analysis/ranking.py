"""Which runs may be ranked together, and in what order."""

import math
from collections.abc import Iterable, Sequence
from typing import Protocol

from msgspec import Struct

from casebook.history.records import RunHeader
from casebook.history.summary import Outcome, RunSummary
from casebook.targets.agents.spec import AgentBudget
from casebook.text import counted, digest

CaseVersion = tuple[str, str, str]  # the id, and the hashes of the question and the key
_MODES = {"model": "model mode", "repair": "repair mode", "agent": "agent mode"}
_EDITED = {
    "prompt": "another text for the prompt version",
    "system_prompts": "other system prompts",
    "judging": "other judges, or other instructions to them",
    "time_limit": "other time or memory limits",
    "template": "other instructions round the coding problems",
}


class Setting(Struct, frozen=True):
    """`words` say what it is to a reader, who is not shown a whole prompt or template."""

    identity: str
    words: str


class Group(Struct):
    """Each model's latest run on the same cases and settings, the newest first."""

    cases: frozenset[CaseVersion]
    settings: dict[str, Setting]
    summaries: list[RunSummary]


class Contender(Protocol):
    assured: float | None
    complete: bool
    peer_score: float | None

    @property
    def cost_per_answer(self) -> float | None: ...

    @property
    def time_per_answer(self) -> float | None: ...


def version_of(outcome: Outcome) -> CaseVersion:
    return outcome.id, outcome.question_hash, outcome.key_hash


def settings_of(summary: RunSummary, *, judged: bool = True, coding: bool = True) -> dict[str, Setting]:
    """What shaped the results. Judging and the template count only where a case had use for them."""
    answering, grading = summary.header.answering, summary.header.grading
    systems = sorted({(each.id, each.system_hash) for each in summary.outcomes if each.system_hash})
    sampling = [
        f"{name} {value:g}"
        for name, value in (
            ("temperature", answering.sampling.temperature),
            ("max tokens", answering.sampling.max_tokens),
        )
        if value is not None
    ]
    settings = {
        "mode": Setting(answering.mode, _MODES[answering.mode]),
        "prompt": Setting(
            digest(answering.prompt_version, answering.prompt_text),
            f"prompt {answering.prompt_version}" if answering.prompt_version else "no prompt version",
        ),
        "system_prompts": Setting(digest(systems), ""),
        "judging": Setting(grading.identity, _judging(summary.header))
        if judged and (grading.judges or grading.peers)
        else Setting("", "no judge"),
        "sampling": Setting(digest(answering.sampling), ", ".join(sampling) or "default sampling"),
        "template": Setting((coding and answering.template_hash) or "", ""),
    }
    if answering.mode == "repair":
        settings["attempts"] = Setting(
            str(answering.attempts), f"up to {counted(answering.attempts, 'attempt')}"
        )
    if answering.mode == "agent":
        settings["budget"] = _budget(answering.budget)
    return settings


def _budget(budget: AgentBudget | None) -> Setting:
    if budget is None:
        return Setting("", "no budget")
    cost = f", ${budget.cost_usd:g}" if budget.cost_usd else ""
    words = f"a budget of {counted(budget.steps, 'step')}, {budget.seconds:g} s{cost}"
    return Setting(digest(budget.steps, float(budget.seconds), budget.cost_usd), words)


def _judging(header: RunHeader) -> str:
    grading = header.grading
    names = ", ".join(judge.name for judge in grading.judges)
    who = f"{counted(len(grading.judges), 'peer')}" if grading.peers else names
    return f"judged by {who}" + (" rule by rule" if grading.judge_calls == "per-rule" else "")


def group_runs(runs: Iterable[tuple[RunSummary, dict[str, Setting]]]) -> list[Group]:
    """The newest group comes first, but one on a few chosen cases gives way to one on them and more."""
    groups: dict[tuple[frozenset[CaseVersion], tuple[str, ...]], Group] = {}
    for summary, settings in sorted(runs, key=lambda run: run[0].header.place_in_time, reverse=True):
        cases = frozenset(map(version_of, summary.outcomes))
        identity = (cases, tuple(setting.identity for setting in settings.values()))
        group = groups.setdefault(identity, Group(cases, settings, []))
        if all(other.header.model != summary.header.model for other in group.summaries):
            group.summaries.append(summary)

    def position(group: Group) -> tuple[bool, int]:
        chosen = all(summary.header.selection for summary in group.summaries)
        within = chosen and any(len(group.cases) < len(other.cases) for other in groups.values())
        return within, -max(summary.number for summary in group.summaries)

    return sorted(groups.values(), key=position)


def differences(group: Group, first: Group) -> dict[str, str]:
    """Why a group is not ranked with the first, by the name of what differs."""
    found = {"cases": _other_cases(group.cases, first.cases)} if group.cases != first.cases else {}
    for name, setting in group.settings.items():
        if (other := first.settings.get(name)) is None:
            found |= {name: setting.words} if setting.words else {}
            continue
        # Other cases bring their own system prompts, and may need no judge or template.
        follows = "cases" in found and (
            name in ("system_prompts", "time_limit", "language")
            or (name != "budget" and not (setting.identity and other.identity))
        )
        if setting.identity != other.identity and not follows:
            described, first_described = setting.words, other.words
            found[name] = (
                f"{described} (first board: {first_described})"
                if described != first_described
                else _EDITED.get(name, f"other {name}")
            )
    return found


def _other_cases(own: frozenset[CaseVersion], other: frozenset[CaseVersion]) -> str:
    added, missing = ({version[0] for version in versions} for versions in (own - other, other - own))
    more, fewer, edited = len(added - missing), len(missing - added), len(added & missing)
    parts = [
        f"{counted(more, 'case')} that the first board lacks" if more else "",
        f"{counted(fewer, 'case')} fewer" if fewer else "",
        f"{counted(edited, 'case')} with another question or key" if edited else "",
    ]
    return ", ".join(filter(None, parts))


def merit(row: Contender) -> tuple[float, ...]:
    """Lower is better. What is unknown wins no tie, and neither does an unfinished run."""
    return (
        _lowest(None if row.assured is None else -row.assured),
        not row.complete,
        _lowest(None if row.peer_score is None else -row.peer_score),
        _lowest(row.cost_per_answer),
        _lowest(row.time_per_answer),
    )


def places(merits: Sequence[tuple[float, ...]]) -> list[int]:
    """Equals share a place: 1, 1, 3."""
    return [1 + sum(other < own for other in merits) for own in merits]


def _lowest(value: float | None) -> float:
    # Rounded, so that the error of a sum does not settle a tie.
    return math.inf if value is None else round(value, 10)
