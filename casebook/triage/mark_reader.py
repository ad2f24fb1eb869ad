"""The marks on one score tab, however it has been sorted, filtered or added to."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from casebook.cases.case import CATEGORIES
from casebook.cases.categories import main_category
from casebook.history.hash_chain import FORMAT, now
from casebook.history.marks import Mark, MarkVerdict
from casebook.history.score_tab_format import TabSignature, loosely, parse_header
from casebook.history.summary import Outcome, RunSummary, by_case
from casebook.sheets.protocol import Grid, cell_name
from casebook.text import excerpt, storable
from casebook.triage.mark_spellings import is_agreement, is_ambiguous_on_a_failure, parse_verdict

_MARKED = ("Your verdict", "Your category", "Note")


class TabReading(Struct):
    marks: list[Mark] = []
    problems: list[str] = []


def read_tab(
    grid: Grid,
    tab: TabSignature,
    summary: RunSummary,
    *,
    workbook: str,
    source: str,
    categories: Mapping[str, str] = {},
) -> TabReading:
    """`workbook` is for messages, and `source` for the record."""
    place = f"{workbook}, tab {grid.name}"
    for index, cells in enumerate(grid.rows):
        columns: dict[str, list[int]] = {}
        for column, text in enumerate(cells):
            if name := parse_header(text):
                columns.setdefault(name, []).append(column)
        if "Case" in columns and "Your verdict" in columns:
            return _Reader(grid, columns, place, tab, summary, source, categories).read(header_row=index)
    return TabReading(
        problems=[
            f'{place}: the headers "Case" and "Your verdict" are gone, so it was not read. Put them back.'
        ]
    )


def parse_mark(
    summary: RunSummary,
    outcome: Outcome,
    *,
    verdict: str,
    category: str,
    note: str,
    reviewer: str,
    if_unanswered: str,
    categories: Mapping[str, str],
) -> tuple[Mark | None, dict[str, str]]:
    """As much of what someone wrote as can be understood, and the problems with the rest, by column."""
    problems = {}
    parsed_verdict, problem = _verdict(verdict, outcome, if_unanswered)
    if problem:
        problems["Your verdict"] = problem
    own = next((name for name in categories if category and loosely(name) == loosely(category)), "")
    parsed_category = main_category(categories[own] if own else category)
    if category and not parsed_category:
        *choices, last = list[str](CATEGORIES) + list(categories)
        problems["Your category"] = (
            f'the category is "{excerpt(category)}". Write {", ".join(choices)} or {last}, or add it under '
            "[categories] in casebook.toml."
        )
    if not (parsed_verdict or parsed_category or note):
        return None, problems
    mark = Mark(
        format=FORMAT,
        case=outcome.id,
        question_hash=outcome.question_hash,
        key_hash=outcome.key_hash,
        answer_hash=outcome.answer_hash,
        run=summary.number,
        run_id=summary.header.id,
        sample=outcome.sample,
        verdict=parsed_verdict,
        category=parsed_category,
        own_category=own,
        note=note,
        reviewer=reviewer,
        at=now(),
    )
    return mark, problems


def _verdict(text: str, outcome: Outcome, if_unanswered: str) -> tuple[MarkVerdict | None, str | None]:
    """The verdict, or the problem with it. Agreeing is stored as the verdict that was agreed with."""
    if is_agreement(text):
        if outcome.graded_status in ("pass", "fail") and outcome.answer_hash is not None:
            return outcome.graded_status, None
        return None, "the graders gave no verdict here to agree with. Write Pass, Fail or Bad case."
    verdict = parse_verdict(text)
    if text and not verdict:
        return None, f'the verdict is "{excerpt(text)}". Write Pass, Fail, Bad case or Agree.'
    if verdict in ("pass", "fail") and outcome.answer_hash is None:
        return None, if_unanswered
    if is_ambiguous_on_a_failure(text) and "fail" in (outcome.status, outcome.graded_status):
        return None, (
            f'"{excerpt(text)}" is ambiguous on a failed row: it could mean the answer or the verdict. '
            "Write 通过 (Pass) if the answer is right, or 同意 (Agree) if the verdict is."
        )
    return verdict, None


class _Reader:
    def __init__(
        self,
        grid: Grid,
        columns: dict[str, list[int]],
        place: str,
        tab: TabSignature,
        summary: RunSummary,
        source: str,
        categories: Mapping[str, str],
    ) -> None:
        self._categories = categories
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
        # On the tab of a run that was finished later, a row may show no answer though there is one now.
        is_outdated = self._tab.digest != self._summary.digest
        if is_outdated and "Answer" in self._columns and not self._text(row, "Answer"):
            outcome = replace(outcome, answer_hash=None)
        shown = loosely(self._text(row, "Result"))
        if is_outdated and shown in ("ungraded", "未评分"):
            outcome = replace(outcome, graded_status="ungraded")
        elif shown in ("fail", "不通过"):
            outcome = replace(outcome, status="fail")
        mark, problems = parse_mark(
            self._summary,
            outcome,
            verdict=self._text(row, "Your verdict"),
            category=self._text(row, "Your category"),
            note=self._text(row, "Note"),
            reviewer=self._text(row, "Reviewer"),
            if_unanswered="this row shows no answer to pass or fail. Clear the cell.",
            categories=self._categories,
        )
        for name, problem in problems.items():
            self._complain(row, name, problem)
        if mark:
            self._reading.marks.append(replace(mark, source=self._source, tab_digest=self._tab.digest))
