"""One run in full, as its journal tells it."""

from collections.abc import Iterator

from msgspec.structs import replace

from casebook.history.hash_chain import Chain
from casebook.history.records import (
    Answer,
    CaseSnapshot,
    FaultRecord,
    Grade,
    JournalRecord,
    Judged,
    RunHeader,
    SampleKey,
    Stopped,
    Tested,
    TurnAnswered,
)
from casebook.programs.result import ProgramResult
from casebook.prompts import Usage, total_usage
from casebook.rubrics.judge import Opinion

_OPEN = "It waits for its answer, and `casebook relay` gives the question."


class Run:
    def __init__(self, header: RunHeader, chain: Chain) -> None:
        self.header = header
        self.chain = chain
        self.cases: dict[str, CaseSnapshot] = {}
        self.answers: dict[SampleKey, Answer] = {}
        self.turns: dict[SampleKey, list[TurnAnswered]] = {}  # only until the sample has its answer
        self.programs: dict[SampleKey, ProgramResult] = {}
        self.opinions: dict[SampleKey, list[Opinion]] = {}  # only until the sample has its grade
        self.judge_usage: dict[SampleKey, Usage] = {}
        self.grades: dict[SampleKey, Grade] = {}
        self.faults: dict[SampleKey, FaultRecord] = {}
        self.lost_usage: list[Usage] = []  # paid for answers that a fault then cut short
        self.stop_reason: str | None = None

    def apply(self, record: JournalRecord) -> None:
        if isinstance(record, CaseSnapshot):
            self.cases[record.case.id] = record
        elif isinstance(record, Stopped):
            self.stop_reason = record.reason
        elif not isinstance(record, RunHeader):
            self._apply_to_sample((record.case, record.sample), record)

    def _apply_to_sample(
        self, key: SampleKey, record: Answer | TurnAnswered | Tested | Judged | Grade | FaultRecord
    ) -> None:
        match record:
            case Answer():
                self.answers[key] = record
                self.turns.pop(key, None)
                self.faults.pop(key, None)
            case TurnAnswered():
                self.turns.setdefault(key, []).append(record)
            case Judged():
                if record.stated and (record.stated,) != self.header.grading.stated_judges[-1:]:
                    self.header = replace(self.header, grading=self.header.grading.with_stated(record.stated))
                self.opinions.setdefault(key, []).append(record.opinion)
                self._add_judge_usage(key, record.opinion.usage)
            case Grade():
                self.grades[key] = record
                self.opinions.pop(key, None)
                self.faults.pop(key, None)
            case Tested():
                self.programs[key] = record.result
            case FaultRecord():
                self.faults[key] = record
                if record.usage and record.stage == "judge":
                    self._add_judge_usage(key, record.usage)
                elif record.usage:
                    self.lost_usage.append(record.usage)

    def _add_judge_usage(self, key: SampleKey, usage: Usage) -> None:
        before = self.judge_usage.get(key)
        self.judge_usage[key] = usage if before is None else total_usage([before, usage])

    def forget_unanswered(self) -> None:
        """For a damaged journal: a verdict on an answer that is gone is no verdict."""
        for key in {*self.grades, *self.programs, *self.opinions} - self.answers.keys():
            for records in (self.grades, self.programs, self.opinions):
                records.pop(key, None)
            self.faults[key] = FaultRecord(*key, "", "answer", "Its answer was removed from the journal.")

    def samples(self) -> Iterator[SampleKey]:
        """All the planned work, in the bank's order."""
        for case_id, snapshot in self.cases.items():
            for sample in range(1, snapshot.samples + 1):
                yield case_id, sample

    def unfinished(self) -> list[SampleKey]:
        """Planned work minus recorded work."""
        return [key for key in self.samples() if key not in self.grades]

    def open_questions(self) -> list[SampleKey]:
        """The samples that a relayed run still takes an answer to."""
        is_open = self.header.answering.relay and self.stop_reason is None
        return [key for key in self.samples() if key not in self.answers] if is_open else []

    def why_ungraded(self, key: SampleKey) -> str:
        if fault := self.faults.get(key):
            return fault.message
        if self.header.answering.relay and self.stop_reason is None:
            return (
                _OPEN if key not in self.answers else "It is graded once `casebook relay` has every answer."
            )
        return self.stop_reason or "The run stopped before it got here."

    def usage(self) -> Usage:
        """What the model under test took."""
        return total_usage([*(answer.attempt.usage for answer in self.answers.values()), *self.lost_usage])
