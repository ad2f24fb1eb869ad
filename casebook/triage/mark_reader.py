"""The marks on one score tab, however it has been sorted, filtered or added to."""

from msgspec import Struct

from casebook.cases.categories import main_category
from casebook.history.hash_chain import FORMAT, now
from casebook.history.marks import Mark
from casebook.history.score_tab_format import TabSignature
from casebook.history.summary import Outcome, RunSummary, by_case
from casebook.sheets.protocol import Grid, cell_name
from casebook.text import excerpt, storable
from casebook.triage.spellings import parse_header, parse_verdict

_MARKED = ("Your verdict", "Your category", "Note")


class TabReading(Struct):
    marks: list[Mark] = []
    problems: list[str] = []


def read_tab(grid: Grid, tab: TabSignature, summary: RunSummary, *, workbook: str, source: str) -> TabReading:
    """`workbook` is for messages, and `source` for the record."""
    place = f"{workbook}, tab {grid.name}"
    for index, cells in enumerate(grid.rows):
        columns: dict[str, list[int]] = {}
        for column, text in enumerate(cells):
            if name := parse_header(text):
                columns.setdefault(name, []).append(column)
        if "Case" in columns and "Your verdict" in columns:
            return _Reader(grid, columns, place, tab, summary, source).read(header_row=index)
    return TabReading(
        problems=[
            f'{place}: the headers "Case" and "Your verdict" are gone, so it was not read. Put them back.'
        ]
    )


class _Reader:
    def __init__(
        self,
        grid: Grid,
        columns: dict[str, list[int]],
        place: str,
        tab: TabSignature,
        summary: RunSummary,
        source: str,
    ) -> None:
        self._grid, self._columns, self._place = grid, columns, place
        self._tab, self._summary, self._source = tab, summary, source
        self._cases = by_case(summary.outcomes)
        self._reading = TabReading()

    def read(self, header_row: int) -> TabReading:
        for row in range(len(self._grid.rows)):
            # A sort that took in the header may have put cases above it.
            in_table = row > header_row or (row < header_row and self._text(row, "Case") in self._cases)
            if (
                in_table
                and any(self._text(row, name) for name in _MARKED)
                and (outcome := self._outcome(row))
            ):
                self._read_mark(row, outcome)
        return self._reading

    def _cell(self, row: int, name: str) -> tuple[int, str]:
        """The first filled cell under a header, which may have been repeated."""
        cells, columns = self._grid.rows[row], self._columns.get(name, [0])
        for column in self._columns.get(name, ()):
            text = self._grid.faulty.get((row, column)) or (
                cells[column].strip() if column < len(cells) else ""
            )
            if text:
                return column, storable(text)
        return columns[0], ""

    def _text(self, row: int, name: str) -> str:
        return self._cell(row, name)[1]

    def _complain(self, row: int, name: str, problem: str) -> None:
        self._reading.problems.append(
            f"{self._place}, cell {cell_name(row, self._cell(row, name)[0])}: {problem}"
        )

    def _outcome(self, row: int) -> Outcome | None:
        case_id, sample = self._text(row, "Case"), self._text(row, "Sample")
        samples = self._cases.get(case_id)
        if not samples:
            self._complain(
                row,
                "Case",
                f'this row is marked, but the run has no case "{excerpt(case_id)}". Put its id back.',
            )
            return None
        found = [each for each in samples if len(samples) == 1 or str(each.sample) == sample]
        if not found:
            self._complain(
                row,
                "Sample",
                f"this row does not say which answer to {case_id} it marks. Put its Sample back.",
            )
        return next(iter(found), None)

    def _read_mark(self, row: int, outcome: Outcome) -> None:
        written_verdict, written_category, note = (self._text(row, name) for name in _MARKED)
        verdict, category = parse_verdict(written_verdict), main_category(written_category)
        # On the tab of a run that was finished later, a row may show no answer though there is one now.
        unseen = (
            self._tab.digest != self._summary.digest
            and "Answer" in self._columns
            and not self._text(row, "Answer")
        )
        answer_hash = None if unseen else outcome.answer_hash
        if written_verdict and not verdict:
            self._complain(
                row,
                "Your verdict",
                f'the verdict is "{excerpt(written_verdict)}". Write Pass, Fail or Bad case.',
            )
        elif verdict in ("pass", "fail") and answer_hash is None:
            self._complain(row, "Your verdict", "this row shows no answer to pass or fail. Clear the cell.")
            verdict = None
        if written_category and not category:
            choices = "Facts, Relations, Procedures or Meta"
            self._complain(
                row, "Your category", f'the category is "{excerpt(written_category)}". Write {choices}.'
            )
        if verdict or category or note:
            self._reading.marks.append(
                Mark(
                    format=FORMAT,
                    case=outcome.id,
                    question_hash=outcome.question_hash,
                    key_hash=outcome.key_hash,
                    answer_hash=answer_hash,
                    run=self._summary.number,
                    run_id=self._tab.run_id,
                    sample=outcome.sample,
                    verdict=verdict,
                    category=category,
                    note=note,
                    reviewer=self._text(row, "Reviewer"),
                    source=self._source,
                    tab_digest=self._tab.digest,
                    at=now(),
                )
            )
