"""What keeps coding runs on boards of their own: the scenario, the language and the limits."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from casebook.analysis.ranking import CaseVersion, Setting, version_of
from casebook.history.summary import Outcome, RunSummary
from casebook.text import digest


def by_scenario(summary: RunSummary) -> Iterator[RunSummary]:
    """A run, in a part for each of LiveCodeBench's scenarios that it holds."""
    parts: dict[str, list[Outcome]] = {}
    for outcome in summary.outcomes:
        parts.setdefault((outcome.terms and outcome.terms.scenario) or "", []).append(outcome)
    return (replace(summary, outcomes=outcomes) for _, outcomes in sorted(parts.items()))


def first_limits(summaries: Sequence[RunSummary]) -> dict[CaseVersion, int]:
    """For runs that recorded no limit where no program ran, as such a result is the same under any."""
    return {
        version_of(outcome): outcome.terms.time_limit_ms
        for summary in reversed(summaries)
        for outcome in summary.outcomes
        if outcome.terms and outcome.terms.time_limit_ms
    }


def coding_settings(
    summary: RunSummary, usual: dict[CaseVersion, int], scenarios: bool
) -> dict[str, Setting]:
    """With `scenarios`, some board is of another one than writing a program."""
    coded = [(outcome, outcome.terms) for outcome in summary.outcomes if outcome.terms]
    if not coded:
        return {}
    known = {outcome.id: terms.time_limit_ms for outcome, terms in coded if terms.time_limit_ms}
    limits = {
        outcome.id: (known.get(outcome.id) or usual.get(version_of(outcome)), float(terms.memory_factor))
        for outcome, terms in coded
    }
    languages = sorted({(outcome.id, terms.language or "") for outcome, terms in coded})
    named = sorted({language for _, language in languages})
    settings = {
        "language": Setting(digest(languages), f"in {', '.join(named)}"),
        "time_limit": Setting(digest(sorted(limits.items())), ""),
    }
    scenario = coded[0][1].scenario or ("code-generation" if scenarios else "")
    return {"scenario": Setting(scenario, scenario)} | settings if scenario else settings
