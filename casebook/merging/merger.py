"""Taking whole copies into one history. Every step only adds, and finds its own work done the next time."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history import frozen
from casebook.history.score_tab_format import score_tabs
from casebook.merging.attachments import take_attachments
from casebook.merging.differing_rows import differing_rows
from casebook.merging.frozen_versions import digest_of, take_versions, version_of, versions_in
from casebook.merging.kept_files import keep, place_beside
from casebook.merging.marks import take_marks
from casebook.merging.other_copy import CONFIRMATIONS, OtherCopy
from casebook.merging.result import DifferingRow, KeptWorkbook, MergedRun, MergeResult
from casebook.merging.runs import Match, match_runs, take_confirmations, take_ledger, take_runs
from casebook.merging.time_limits import take_time_limits
from casebook.merging.tournaments import take_tournaments
from casebook.sheets.locations import is_url


class Merger:
    """The caller holds the history's lock."""

    def __init__(self, context: Context) -> None:
        self.result = MergeResult()
        self.shared: set[str] = set()  # the ids here of every run that another copy has
        self._context, self._history = context, context.history
        self._matched: list[Sequence[Match]] = []

    def check(self, copy: OtherCopy) -> None:
        """Raise what would stop the copy from being taken in, before anything changes."""
        copy.refuse_if_edited()
        match_runs(self._history, copy, copy.history, {})
        match_runs(self._history.side(CONFIRMATIONS), copy, copy.history.side(CONFIRMATIONS), {})
        held = {digest_of(folder) for folder in frozen.version_folders(self._context.root)}
        for folder in versions_in(copy):
            if frozen.read_manifest(folder).digest not in held:
                frozen.read_version(folder)

    def take(self, copy: OtherCopy) -> None:
        """What is referred to comes before what refers to it, so history is whole after any step."""
        history, result = self._history, self.result
        result.attachments += take_attachments(history.root, copy.history.root, self._context.notify)
        take_time_limits(history.root, copy.history.root, self._context.notify)
        places, added = take_versions(history, copy)
        result.frozen += added

        matches = match_runs(history, copy, copy.history, self._runs_on_tabs())
        if copy.intermixed or any(each.change == "added" for each in matches):
            history.raise_format()
        version = partial(version_of, history, places, intermixed=copy.intermixed)
        take_runs(history, matches, version, intermixed=copy.intermixed)
        take_ledger(history, copy.history, matches)
        self._matched.append(matches)
        self.shared |= {match.id for match in matches}
        result.runs += [
            MergedRun(each.number, each.theirs.header.number, each.id, each.theirs.header.model, each.change)
            for each in matches
            if each.change
        ]

        ours, theirs = history.side(CONFIRMATIONS), copy.history.side(CONFIRMATIONS)
        if theirs.numbers():
            with ours.lock():
                confirming = match_runs(ours, copy, theirs, {})
                take_confirmations(ours, confirming, self._matched[::-1], history.headers())
                take_ledger(ours, theirs, confirming)
            result.confirmations += sum(bool(each.change) for each in confirming)
        take_marks(history, copy, matches)
        result.tournaments += take_tournaments(history, copy.history, matches)

    def compare_banks(self, theirs: Path, *, has_unread_marks: bool) -> None:
        """Keep the other bank if it holds anything that was not taken in."""
        location = self._context.location
        if is_url(location):
            return
        try:
            rows = differing_rows(self._context, theirs)
        except CasebookError as error:
            rows = [DifferingRow(None, None, None, None, f"could not be compared: {error}")]
        if rows or has_unread_marks:
            self.keep_beside(Path(location), theirs, rows)

    def keep_beside(self, ours: Path, theirs: Path, rows: Sequence[DifferingRow] = ()) -> None:
        place = theirs if theirs.parent == ours.parent else place_beside(ours, theirs)
        keep(theirs, place)
        path = self._context.relative(os.fspath(place))
        if all(each.path != path for each in self.result.kept):
            self.result.kept.append(KeptWorkbook(path, list(rows)))

    def _runs_on_tabs(self) -> dict[int, str]:
        found: dict[int, str] = {}
        for location in self._context.score_workbooks():
            with suppress(CasebookError):
                tabs = score_tabs(self._context.spreadsheet(location).tabs())
                found |= {signature.number: signature.run_id for _, signature in tabs}
        return found
