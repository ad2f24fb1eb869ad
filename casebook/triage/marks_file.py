"""The file of marks that a dashboard saves. Reading it twice, or an older copy of it, adds nothing."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from casebook.errors import CasebookError
from casebook.files import read_text
from casebook.history.marks import Mark
from casebook.history.store import History
from casebook.history.summary import RunSummary
from casebook.text import excerpt, printable, storable
from casebook.triage.collector import Collected
from casebook.triage.mark_reader import parse_mark

# Not the file's name, which a browser changes at each saving: one person would then conflict with themselves.
_SOURCE = "dashboard"
_FORMAT = 1


class _PageMark(Struct, kw_only=True):
    run: int
    run_id: str
    run_digest: str = ""
    case: str
    sample: int
    question_hash: str
    key_hash: str
    answer_hash: str | None = None
    verdict: str = ""
    category: str = ""
    note: str = ""
    reviewer: str = ""
    at: Annotated[datetime, Meta(tz=True)]


class _Versioned(Struct):
    casebook_marks: int


class _MarksFile(_Versioned):
    browser: str  # stands where a score tab's digest does
    marks: list[_PageMark]


def collect_page_marks(history: History, path: Path, categories: Mapping[str, str]) -> Collected:
    saved = _read(path)
    summaries, branches = {each.header.id: each for each in history.summaries()}, history.branches()
    read, problems = [], []
    for each in sorted(saved.marks, key=lambda mark: mark.at):
        summary = summaries.get(branches.get(each.run_digest, each.run_id))
        mark, found = _parse(each, summary, categories)
        place = f"{path.name}, run {each.run}, case {excerpt(each.case)}"
        problems += [f"{place}: {problem}" for problem in found]
        if mark:
            read.append(replace(mark, source=_SOURCE, tab_digest=f"page {saved.browser}", at=_time(each.at)))
    if not read:
        raise CasebookError(*problems or [f"{path.name} holds no marks."])
    with history.lock():
        recorded = history.marks()
        added = [mark for mark in read if _is_news(mark, recorded)]
        history.add_marks(added)
    return Collected(added=added, problems=problems)


def _time(written: datetime) -> str:
    """The latest mark counts, so one from a clock that is ahead would overrule those still to come."""
    possible = min(max(written, datetime.fromtimestamp(0, UTC)), datetime.now(UTC))
    return possible.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _read(path: Path) -> _MarksFile:
    content = read_text(path)
    try:
        if (found := msgspec.json.decode(content, type=_Versioned).casebook_marks) > _FORMAT:
            raise CasebookError(f"{path} is in format {found}, from a newer casebook. Upgrade casebook.")
        return msgspec.json.decode(content, type=_MarksFile)
    except msgspec.DecodeError as error:
        raise CasebookError(
            f"{path} is not a file of marks that this casebook can read ({error}). Ask your colleague to "
            'press "Save marks to a file" on the dashboard, and to send that file unchanged.'
        ) from None


def _parse(
    saved: _PageMark, summary: RunSummary | None, categories: Mapping[str, str]
) -> tuple[Mark | None, list[str]]:
    if summary is None:
        return None, ["this bank has no such run. Check that the file is for this bank."]
    tied_to = (saved.sample, saved.question_hash, saved.key_hash)
    outcome = next(
        (
            each
            for each in summary.outcomes
            if (each.sample, each.question_hash, each.key_hash) == tied_to
            and printable(each.id) == saved.case
            and saved.answer_hash in (None, each.answer_hash)
        ),
        None,
    )
    if outcome is None:
        return None, ["the run does not have the answer that was marked. Mark it on a new dashboard."]
    mark, problems = parse_mark(
        summary,
        replace(outcome, answer_hash=saved.answer_hash),  # the run may have been finished since
        verdict=saved.verdict,
        category=saved.category,
        note=storable(saved.note.strip()),
        reviewer=storable(saved.reviewer.strip()),
        if_unanswered="the page showed no answer to pass or fail.",
        categories=categories,
    )
    return mark, list(problems.values())


def _is_news(mark: Mark, recorded: Sequence[Mark]) -> bool:
    row = (mark.tab_digest, mark.run_id, mark.case, mark.sample)
    earlier = [each for each in recorded if (each.tab_digest, each.run_id, each.case, each.sample) == row]
    if not earlier:
        return True
    last = earlier[-1]
    # The same mark says more once its category has been added to casebook.toml.
    return mark.at >= last.at and replace(mark, at=last.at, source=last.source, run=last.run) != last
