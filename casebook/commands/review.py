"""A run's answers in the order that they deserve a look, and all that a reviewer needs of one."""

from msgspec import Struct

from casebook.analysis.baselines import baseline_of
from casebook.attachments.previews import caption, preview
from casebook.commands.mark import find_outcome
from casebook.context import Context
from casebook.exit_codes import CommandResult
from casebook.history.summary import Outcome, RunSummary, Status, by_case
from casebook.prompts import Message
from casebook.reports.reporter import Reporter, case_result
from casebook.reports.results import CaseResult, Change
from casebook.reports.review_priority import reasons_to_look, spot_checks, urgency
from casebook.reports.sentences import Sentences
from casebook.text import excerpt

_PICTURE_BOX = (1400, 1400)


class QueueEntry(Struct):
    id: str
    sample: int
    question: str  # its start
    status: Status
    change: Change | None
    reasons: list[str]
    deserves_look: bool
    marked: bool
    tested_at: str | None


class ReviewQueue(CommandResult):
    run: int
    model: str
    prompt_version: str | None
    workbook: str | None  # the file or link that has the run's score tab
    entries: list[QueueEntry]
    started_with: list[int]  # the other runs of its command


class ShownAttachment(Struct):
    caption: str
    jpeg: bytes | None  # None for a file that is no picture, or whose stored copy is lost


class EarlierAnswer(Struct):
    run: int
    model: str
    prompt_version: str | None
    status: Status
    answer: str
    same_question: bool


class AnswerDetail(CommandResult):
    run: int
    messages: list[Message]  # the prompt version, the system prompt, earlier turns and the question
    attachments: list[ShownAttachment]
    expected: str
    background: str
    is_code: bool
    test_output: str
    result: CaseResult
    earlier: EarlierAnswer | None  # the baseline's


def review_queue(context: Context, run: int | str | None) -> ReviewQueue:
    reporter = Reporter(context.history)
    summary = reporter.find(run)
    report, cases = reporter.report(summary), reporter.load(summary).cases
    checks, say, ranked = spot_checks(report), Sentences("en"), []
    for result, outcome in zip(report.results, summary.outcomes, strict=True):
        spot_check = outcome.key in checks
        reasons = reasons_to_look(result, spot_check, say)
        entry = QueueEntry(
            id=result.id,
            sample=result.sample,
            question=excerpt(cases[result.id].case.user_input, 140),
            status=result.status,
            change=result.change,
            reasons=reasons,
            deserves_look=bool(reasons or result.reviews) or result.status == "fail",
            marked=any(review.verdict for review in result.reviews),
            tested_at=outcome.tested_at,
        )
        ranked.append((urgency(result, spot_check), entry))
    stored = report.workbook or report.stand_in
    return ReviewQueue(
        report.run,
        report.model,
        report.prompt_version,
        context.scores_location(stored) if stored else None,
        [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])],
        [
            each.number
            for each in reporter.summaries
            if each.header.command == summary.header.command and each.number != summary.number
        ],
    )


def answer_detail(context: Context, run: int | str | None, case_id: str, sample: int | None) -> AnswerDetail:
    reporter = Reporter(context.history)
    summary = reporter.find(run)
    outcome, loaded = find_outcome(summary, case_id, sample), reporter.load(summary)
    case, program = loaded.cases[outcome.id].case, loaded.programs.get(outcome.key)
    systems = (loaded.header.answering.prompt_text, case.system_prompt)
    attachments = []
    for attachment in case.attachments:
        found = preview(context.root / loaded.header.grading.files, attachment, _PICTURE_BOX)
        attachments.append(ShownAttachment(caption(attachment), found[0] if found else None))
    return AnswerDetail(
        run=summary.number,
        messages=[
            *(Message("system", text) for text in systems if text),
            *case.conversation,
            Message("user", case.user_input),
        ],
        attachments=attachments,
        expected=case.expected,
        background=case.background,
        is_code=case.coding is not None,
        test_output="\n".join(filter(None, (program.first_failure, program.message))) if program else "",
        result=case_result(loaded, outcome),
        earlier=_earlier(reporter, summary, outcome),
    )


def _earlier(reporter: Reporter, summary: RunSummary, outcome: Outcome) -> EarlierAnswer | None:
    baseline = baseline_of(summary.header, reporter.summaries)
    samples = by_case(baseline.outcomes).get(outcome.id) if baseline else None
    if not baseline or not samples:
        return None
    before = next((each for each in samples if each.sample == outcome.sample), samples[0])
    answer = reporter.load(baseline).answers.get(before.key)
    if answer is None:
        return None
    return EarlierAnswer(
        run=baseline.number,
        model=baseline.header.model,
        prompt_version=baseline.header.answering.prompt_version,
        status=before.status,
        answer=answer.attempt.text,
        same_question=before.question_hash == outcome.question_hash,
    )
