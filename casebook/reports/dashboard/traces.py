"""The private half of the page: what was asked, answered and judged. A redacted page never builds it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from casebook.attachments.previews import caption
from casebook.cases.case import Case
from casebook.cases.placeholders import filled
from casebook.errors import CasebookError, Fault
from casebook.history.run import Run
from casebook.history.summary import Outcome, RunSummary
from casebook.i18n import translate, translate_reason, translate_rule
from casebook.programs.result import ProgramResult
from casebook.prompts import Prompt, Turn
from casebook.reports.dashboard.attachments import Gallery
from casebook.reports.dashboard.blocks import Blocks
from casebook.reports.results import CaseResult
from casebook.rubrics.transcript import turns_of
from casebook.runner.prompt_builder import prompt_for
from casebook.text import digest, printable

TEXTS_PER_BLOCK = 128

Text = int  # a place in the table of texts, where 0 is the empty text


class RuleText(Struct, frozen=True, omit_defaults=True):
    id: str
    text: Text
    weight: float | None = None


class Question(Struct, frozen=True, omit_defaults=True):
    """A case as one run had it. Runs that had it alike share one."""

    turns: tuple[tuple[str, Text], ...]
    asked: Text
    rules: tuple[RuleText, ...]
    pass_score: float
    expected: Text = 0
    asserts: Text = 0
    inexact: bool = False  # the problem's files have changed or gone since the model read them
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
    own_category: Text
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
    answer_hash: str | None = None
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
    hashes: tuple[str, str]  # of the question and the key, which a mark is tied to


class RunTraces(Struct):
    id: str
    digest: str
    cases: dict[int, CaseTrace]  # by the case's place


class Traces:
    """Each text is kept once, however many runs repeat it."""

    def __init__(self, places: Mapping[str, int], root: Path, blocks: Blocks) -> None:
        self._root, self._gallery = root, Gallery()
        self._places, self._blocks = places, blocks
        self._texts: dict[str, Text] = {"": 0}
        self._unwritten = [""]
        self._chinese: dict[Text, str] = {}
        self._reasons: set[Text] = set()
        self._questions: dict[Question, int] = {}
        self._coding_prompts: dict[str, Prompt | None] = {}
        self._mentions: list[set[Text]] = [set() for _ in places]  # what a search finds each case by
        self._place = 0

    def add(self, summary: RunSummary, run: Run, results: Sequence[CaseResult]) -> None:
        traces: dict[int, CaseTrace] = {}
        for outcome, result in zip(summary.outcomes, results, strict=True):
            self._place = self._places[result.id]
            if self._place not in traces:
                question = self._question(run.cases[result.id].case, run, result.prompt_hash)
                number = self._questions.setdefault(question, len(self._questions))
                traces[self._place] = CaseTrace(number, [], (outcome.question_hash, outcome.key_hash))
            traces[self._place].samples.append(self._trace(outcome, result, run))
        self._blocks.add(f"traces-{summary.number}", RunTraces(summary.header.id, summary.digest, traces))

    def finish(self, own_categories: Iterable[str]) -> None:
        self._write_texts()
        for name, picture in self._gallery.blocks():
            self._blocks.add(name, picture)
        self._blocks.add("questions", list(self._questions))
        self._blocks.add("mentions", [sorted(texts) for texts in self._mentions])
        self._blocks.add("chinese-reasons", self._chinese)
        self._blocks.add("own-categories", list(own_categories))

    def _write_texts(self) -> None:
        if self._unwritten:
            self._blocks.add(f"texts-{(len(self._texts) - 1) // TEXTS_PER_BLOCK}", self._unwritten)
        self._unwritten = []

    def _text(self, text: str | None) -> Text:
        text = text or ""
        if (index := self._texts.get(text)) is None:
            index = self._texts[text] = len(self._texts)
            self._unwritten.append(printable(text))
            if len(self._unwritten) == TEXTS_PER_BLOCK:
                self._write_texts()
        self._mentions[self._place].add(index)
        return index

    def _reason(self, text: str | None, translated: Callable[[str, str], str] = translate_reason) -> Text:
        """casebook's own reasons, faults and rules are stored in English."""
        index = self._text(text)
        if text and index not in self._reasons:
            self._reasons.add(index)
            if (chinese := translated(text, "zh")) != text:
                self._chinese[index] = printable(chinese)
        return index

    def _coding_prompt(self, case: Case, run: Run) -> Prompt | None:
        """The journal has the prompt's parts and its hash, so it is built again."""
        answering, files = run.header.answering, self._root / run.header.grading.files
        parts = digest(case, answering.prompt_text, answering.template, str(files))
        if parts not in self._coding_prompts:
            self._coding_prompts[parts] = None
            with suppress(CasebookError, Fault, OSError):
                self._coding_prompts[parts] = prompt_for(
                    case, prompt_text=answering.prompt_text, template=answering.template, files=files
                )
        return self._coding_prompts[parts]

    def _question(self, case: Case, run: Run, prompt_hash: str | None) -> Question:
        text, coding = self._text, case.coding
        turns = [
            ("system", filled(run.header.answering.prompt_text, case.variables)),
            ("system", case.system_prompt),
            *((turn.role, turn.content) for turn in case.conversation),
            ("user", case.user_input),
        ]
        inexact = False
        if coding and not run.header.answering.supplied:
            prompt = self._coding_prompt(case, run)
            turns = [(each.role, each.content) for each in prompt.messages] if prompt else turns
            inexact = prompt is None or prompt_hash not in (None, prompt.hash)
        labels = [*case.tags, case.difficulty, *((coding.language, coding.problem) if coding else ())]
        return Question(
            turns=tuple((role, text(content)) for role, content in turns if content or role == "user"),
            asked=text(case.user_input),
            rules=tuple(
                RuleText(rule.id, self._reason(rule.text, translate_rule), rule.weight) for rule in case.rules
            ),
            pass_score=case.pass_score,
            expected=text(case.expected),
            asserts=text(coding.asserts) if coding else 0,
            inexact=inexact,
            attachments=tuple(
                (text(caption(each)), self._gallery.add(self._root / run.header.grading.files, each))
                for each in case.attachments
            ),
            labels=tuple(text(label) for label in labels if label),
        )

    def _trace(self, outcome: Outcome, result: CaseResult, run: Run) -> SampleTrace:
        key, text = (result.id, result.sample), self._text
        fault, grade = run.faults.get(key), run.grades.get(key)
        scores = grade.assessment.judge_scores if grade else {}
        why = (result.failure_reason or "").removeprefix(f"{result.category}: ")
        is_note = any(review.note == why for review in result.reviews)
        by_code = {rule.id for rule in run.cases[result.id].case.rules if rule.mechanical}
        trace = SampleTrace(
            answer_hash=outcome.answer_hash,
            why=text(why) if is_note else self._reason(why),
            fault=self._reason(result.fault, translate),
            fault_reply=text(fault.reply) if fault else 0,
            findings=[
                FindingView(
                    r.id,
                    r.met,
                    self._reason(r.reason) if r.id in by_code else text(r.reason),
                    text(r.quote),
                    r.unverified_quote,
                    r.unsure,
                    r.split,
                )
                for r in result.rules
            ],
            judge_scores=[(text(judge), score) for judge, score in scores.items()],
            marks=[
                MarkText(
                    r.verdict,
                    r.category,
                    text(r.own_category),
                    text(r.note),
                    text(r.reviewer),
                    r.run,
                    r.reviewed_at,
                )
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
        failure, message = map(self._reason, (result.first_failure, result.message))
        return ProgramText(failure, message, self._text(result.code), self._text(result.sandbox))
