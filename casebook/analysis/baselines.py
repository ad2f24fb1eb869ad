"""Which run is meant, and which run it is compared with."""

from collections import Counter
from collections.abc import Sequence

from msgspec import UNSET

from casebook.errors import CasebookError
from casebook.history.records import RunHeader
from casebook.history.summary import RunSummary


def find_run(summaries: Sequence[RunSummary], reference: int | str | None) -> RunSummary:
    """A run by its number, its id, or its model's name. The default is the latest."""
    if not summaries:
        raise CasebookError("This bank has no runs yet. Start one with `casebook run`.")
    if reference is None:
        return summaries[-1]
    wanted = str(reference).strip()
    number = wanted.casefold().removeprefix("run").strip()
    matches = (
        [each for each in summaries if number == str(each.number) or wanted == each.header.id]
        or [each for each in summaries if wanted == each.header.model]
        or [
            each
            for each in summaries
            if wanted in (each.header.answering.target.model, short_name(each.header))
        ]
    )
    if not matches:
        models = ", ".join(dict.fromkeys(each.header.model for each in summaries))
        raise CasebookError(
            f'There is no run "{wanted}". Give a number that `casebook history` lists (the latest is '
            f"{summaries[-1].number}), or one of these models: {models}."
        )
    return matches[-1]


def short_name(header: RunHeader) -> str:
    """The model without its provider."""
    return header.model.rstrip("/").rpartition("/")[2]


def distinct_names(summaries: Sequence[RunSummary]) -> dict[str, str]:
    """Each model's short name, or its whole name where two would look alike."""
    short = {summary.header.model: short_name(summary.header) for summary in summaries}
    uses = Counter(short.values())
    return {model: name if uses[name] == 1 else model for model, name in short.items()}


def _was_abandoned(run: RunSummary) -> bool:
    """A relay to which no answer was ever brought."""
    return bool(run.header.answering.relay and run.outcomes) and not any(o.answer_hash for o in run.outcomes)


def baseline_of(header: RunHeader, summaries: Sequence[RunSummary]) -> RunSummary | None:
    """The run that was named when this one began, else a regrade's source, else the default."""
    named = header.controls.baseline or header.regrade_of
    if named is None and header.default_baseline is not UNSET:
        named = header.default_baseline or 0
    if named is not None:
        return next((each for each in summaries if each.number == named), None)
    earlier = [
        each
        for each in summaries
        if each.number < header.number
        and (each.header.command != header.command or each.header.model == header.model)
        and each.header.answering.mode == header.answering.mode
        and not each.damage
        and not _was_abandoned(each)
    ]
    candidates = [each for each in earlier if each.header.model == header.model] or earlier
    return max(
        candidates, key=lambda each: (not each.header.selection, each.header.place_in_time), default=None
    )
