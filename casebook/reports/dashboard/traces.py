"""The private half of the page: what was asked, answered and judged. A redacted page never builds it."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from casebook.attachments.previews import caption
from casebook.cases.case import Case
from casebook.cases.placeholders import filled
from casebook.history.run import Run
from casebook.programs.result import ProgramResult
from casebook.prompts import Turn
from casebook.reports.dashboard.attachments import Gallery
from casebook.reports.results import CaseResult, RunReport
from casebook.rubrics.transcript import turns_of
from casebook.text import printable

TEXTS_PER_BLOCK = 256

Text = int  # a place in the table of texts, where 0 is the empty text


class RuleText(Struct, frozen=True, omit_defaults=True):
    id: str
    text: Text
    weight: float | None = None


class Question(Struct, frozen=True, omit_defaults=True):
    """A case as one run had it. Runs that had it alike share one."""

    turns: tuple[tuple[str, Text], ...]
    rules: tuple[RuleText, ...]
    pass_score: float
    expected: Text = 0
    asserts: Text = 0
    template: Text = 0
    labels: tuple[Text, ...] = ()
    attachments: tuple[tuple[Text, int | None], ...] = ()  # a caption, and the number of a picture


class FindingView(Struct, omit_defaults=True, gc=False):
    id: str
    met: bool | None
    reason: Text = 0
    quote: Text = 0
    unverified_quote: bool = False
    unsure: bool = False
    split: bool = False


class MarkText(Struct):
    verdict: str | None
    category: str | None
    note: Text
    reviewer: Text
    run: int
    at: str


class ProgramText(Struct):
    first_failure: Text
    message: Text
    code: Text
    sandbox: Text


class TurnText(Struct, omit_defaults=True, gc=False):
    question: Text = 0
    answer: Text = 0
    sources: list[Text] | None = None
    calls: list[tuple[Text, Text, Text]] = []  # the tool, its arguments and its result


class SampleTrace(Struct, omit_defaults=True, gc=False):
    """One sample. `answer` is None where none came, which is not the same as an empty one."""

    answer: Text | None = None
    reasoning: Text = 0
    served_model: Text = 0
    finish_reason: Text = 0
    why: Text = 0
    fault: Text = 0
    fault_reply: Text = 0
    findings: list[FindingView] = []
    judge_scores: list[tuple[Text, float]] = []
    marks: list[MarkText] = []
    program: ProgramText | None = None
    steps: list[tuple[str, Text, Text]] = []  # the kind, the tool and the text
    turns: list[TurnText] = []  # where there were several, or sources, or tool calls


class CaseTrace(Struct, gc=False):
    question: int
    samples: list[SampleTrace]
    flipped_rules: list[Text] = []


class Traces:
    """Each text is kept once, however many runs repeat it, in blocks that the page parses on demand."""

    def __init__(self, places: Mapping[str, int], root: Path) -> None:
        self._root, self._gallery = root, Gallery()
        self._places = places
        self._texts: dict[str, Text] = {"": 0}
        self._questions: dict[Question, int] = {}
        self._runs: dict[int, dict[int, CaseTrace]] = {}
        self._mentions: list[set[Text]] = [set() for _ in places]  # what a search finds each case by
        self._place = 0

    def add(self, report: RunReport, run: Run) -> None:
        traces = self._runs[report.run] = {}
        for result in report.results:
            self._place = self._places[result.id]
            if self._place not in traces:
                question = self._question(run.cases[result.id].case, run)
                traces[self._place] = CaseTrace(
                    self._questions.setdefault(question, len(self._questions)), []
                )
            traces[self._place].samples.append(self._trace(result, run))
        for flip in report.comparison.flips if report.comparison else ():
            self._place = self._places[flip.id]
            traces[self._place].flipped_rules = [self._text(rule.text) for rule in flip.rules]

    def blocks(self) -> Iterator[tuple[str, object]]:
        yield from self._gallery.blocks()
        yield "questions", list(self._questions)
        yield "mentions", [sorted(texts) for texts in self._mentions]
        for number, traces in self._runs.items():
            yield f"traces-{number}", traces
        texts = list(self._texts)
        for index, start in enumerate(range(0, len(texts), TEXTS_PER_BLOCK)):
            yield f"texts-{index}", [printable(text) for text in texts[start : start + TEXTS_PER_BLOCK]]

    def _text(self, text: str | None) -> Text:
        index = self._texts.setdefault(text or "", len(self._texts))
        self._mentions[self._place].add(index)
        return index

    def _question(self, case: Case, run: Run) -> Question:
        answering, text = run.header.answering, self._text
        turns = [
            ("system", filled(answering.prompt_text, case.variables)),
            ("system", case.system_prompt),
            *((turn.role, turn.content) for turn in case.conversation),
            ("user", case.user_input),
        ]
        coding = case.coding
        labels = [*case.tags, case.difficulty, *((coding.language, coding.problem) if coding else ())]
        return Question(
            turns=tuple((role, text(content)) for role, content in turns if content or role == "user"),
            rules=tuple(RuleText(rule.id, text(rule.text), rule.weight) for rule in case.rules),
            pass_score=case.pass_score,
            expected=text(case.expected),
            asserts=text(coding.asserts) if coding else 0,
            template=text(answering.template) if coding else 0,
            attachments=tuple(
                (text(caption(each)), self._gallery.add(self._root / run.header.grading.files, each))
                for each in case.attachments
            ),
            labels=tuple(text(label) for label in labels if label),
        )

    def _trace(self, result: CaseResult, run: Run) -> SampleTrace:
        key, text = (result.id, result.sample), self._text
        fault, grade = run.faults.get(key), run.grades.get(key)
        scores = grade.assessment.judge_scores if grade else {}
        trace = SampleTrace(
            why=text((result.failure_reason or "").removeprefix(f"{result.category}: ")),
            fault=text(result.fault),
            fault_reply=text(fault.reply) if fault else 0,
            findings=[
                FindingView(r.id, r.met, text(r.reason), text(r.quote), r.unverified_quote, r.unsure, r.split)
                for r in result.rules
            ],
            judge_scores=[(text(judge), score) for judge, score in scores.items()],
            marks=[
                MarkText(r.verdict, r.category, text(r.note), text(r.reviewer), r.run, r.reviewed_at)
                for r in result.reviews
            ],
            program=self._program(run.programs[key]) if key in run.programs else None,
        )
        if answer := run.answers.get(key):
            attempt = answer.attempt
            trace.answer, trace.reasoning = text(attempt.text), text(attempt.reasoning)
            trace.served_model, trace.finish_reason = text(attempt.served_model), text(attempt.finish_reason)
            trace.steps = [(step.kind, text(step.tool), text(step.text)) for step in attempt.steps]
            if attempt.turns or attempt.tool_calls or attempt.sources is not None:
                trace.turns = [self._turn(turn) for turn in turns_of(attempt)]
        return trace

    def _turn(self, turn: Turn) -> TurnText:
        text = self._text
        sources = None if turn.sources is None else [text(source) for source in turn.sources]
        calls = [(text(call.name), text(call.arguments), text(call.result)) for call in turn.tool_calls]
        return TurnText(text(turn.question), text(turn.answer), sources, calls)

    def _program(self, result: ProgramResult) -> ProgramText:
        return ProgramText(
            *map(self._text, (result.first_failure, result.message, result.code, result.sandbox))
        )
