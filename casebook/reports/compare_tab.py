"""The Compare tab: the runs of one command side by side, a row for each case, disagreements first."""

from collections import Counter
from collections.abc import Sequence

from casebook.analysis.baselines import short_name
from casebook.analysis.pass_rates import case_state, headline, tally
from casebook.history.run import Run
from casebook.history.summary import Outcome, RunSummary, by_case
from casebook.i18n import translatable
from casebook.reports import styles
from casebook.reports.reporter import case_result
from casebook.reports.score_columns import badge, question_text, reason_text
from casebook.reports.sentences import Sentences, percent
from casebook.reports.table_layout import LAPTOP_CHARACTERS, row_height
from casebook.sheets.protocol import Cell, Tab
from casebook.text import digest

_CASE, _OUTCOME, _QUESTION, _RESULT, _NARROWEST_ANSWER, _REASON = 11, 11, 28, 10, 26, 32
# In the order of the rows.
_OUTCOMES = {
    "differ": (translatable("Differ"), styles.BADGES["flaky"]),
    "fail": (translatable("All fail"), styles.BADGES["fail"]),
    "open": (translatable("Unsettled"), styles.BADGES["ungraded"]),
    "pass": (translatable("All pass"), styles.BADGES["pass"]),
}
_BLANK = Cell(None, styles.TEXT)


def compare_signature(summaries: Sequence[RunSummary]) -> str:
    return f"compare v1 {summaries[0].header.command} {digest([each.digest for each in summaries])}"


def compared_command(signature: str | None) -> str | None:
    """The command whose runs a Compare tab shows. None for any other tab."""
    words = (signature or "").split()
    return words[2] if len(words) == 4 and words[0] == "compare" else None


def compare_tab(summaries: Sequence[RunSummary], runs: Sequence[Run], *, completed: bool = False) -> Tab:
    say, signature = Sentences(runs[0].header.language), compare_signature(summaries)
    samples = [by_case(summary.outcomes) for summary in summaries]
    cases = {case_id: snapshot.case for run in runs for case_id, snapshot in run.cases.items()}
    outcomes = {case_id: _outcome([each.get(case_id) for each in samples]) for case_id in cases}
    body = []
    for case_id in sorted(cases, key=lambda case_id: list(_OUTCOMES).index(outcomes[case_id])):
        outcome, style = _OUTCOMES[outcomes[case_id]]
        sides = [_side(run, each.get(case_id), say) for run, each in zip(runs, samples, strict=True)]
        body.append(
            [
                Cell(case_id, styles.NAME),
                Cell(say(outcome), style),
                Cell(question_text(cases[case_id], say), styles.TEXT),
                *(cell for result, answer, _ in sides for cell in (result, answer)),
                *(reason for _, _, reason in sides),
            ]
        )
    numbers = [summary.number for summary in summaries]
    titles = [say("Case"), say("Outcome"), say("Question")]
    for summary in summaries:
        rate = percent(tally(headline(summary.outcomes)).pass_rate)
        titles += [f"Run {summary.number}\n{rate}", _label(summary, say)]
    titles += [say("Why, in run {number}", number=number) for number in numbers]
    room = (LAPTOP_CHARACTERS - _CASE - _OUTCOME - _QUESTION) // len(runs) - _RESULT
    widths = [_CASE, _OUTCOME, _QUESTION, *[_RESULT, max(room, _NARROWEST_ANSWER)] * len(runs)]
    widths += [_REASON] * len(runs)
    top = _summary(summaries, Counter(outcomes.values()), signature, say)
    ending = "completed" if completed else runs[0].header.started_at[:10]
    return Tab(
        name=f"Compare {numbers[0]}-{numbers[-1]} {ending}",
        signature=signature,
        rows=[*top, [Cell(title, styles.HEADER) for title in titles], *body],
        widths=widths,
        heights={0: 22, len(top): 32}
        | {at: row_height(row, widths) for at, row in enumerate(body, len(top) + 1)},
        header_row=len(top),
        frozen_columns=1,
    )


def _summary(
    summaries: Sequence[RunSummary], counts: Counter[str], signature: str, say: Sentences
) -> list[list[Cell]]:
    numbers = say.listed([str(summary.number) for summary in summaries])
    differ, failed, passed, total = counts["differ"], counts["fail"], counts["pass"], counts.total()
    found = say(
        "Cases on which they differ: {differ:,} of {total:,}. Failed by all: {failed:,}. "
        "Passed by all: {passed:,}.",
        differ=differ,
        total=total,
        failed=failed,
        passed=passed,
    )
    guide = say("To correct a result, use its run's score tab.")
    screening = say("The local judge is a small model, for screening only. Check its verdicts.")
    return [
        [Cell(say("Runs {numbers}, side by side", numbers=numbers), styles.TITLE)],
        [Cell(found, styles.LEAD)],
        [Cell(guide, styles.LINE)],
        *([[Cell(screening, styles.CAUTION)]] if summaries[0].header.grading.screening_only else []),
        [Cell(f"[casebook {signature}]", styles.FAINT)],
    ]


def _label(summary: RunSummary, say: Sentences) -> str:
    name, version = short_name(summary.header), summary.header.answering.prompt_version
    return say("{name} · prompt {version}", name=name, version=version) if version else name


def _outcome(sides: Sequence[Sequence[Outcome] | None]) -> str:
    """A fault is no disagreement."""
    states = {case_state(samples) if samples else "ungraded" for samples in sides}
    if len(states & {"pass", "fail", "flaky"}) > 1:
        return "differ"
    return states.pop() if states in ({"pass"}, {"fail"}) else "open"


def _side(run: Run, samples: Sequence[Outcome] | None, say: Sentences) -> tuple[Cell, Cell, Cell]:
    """One run's result, answer and reason. Of repeats, the first answer that failed is shown."""
    if not samples:
        return _BLANK, Cell(say.word("not in this run").capitalize(), styles.MUTED), _BLANK
    shown = case_result(run, next((each for each in samples if each.status == "fail"), samples[0]))
    result = badge(case_state(samples), say)
    if len(samples) > 1:
        passed = sum(each.status == "pass" for each in samples)
        result = Cell(f"{result.value}\n{passed}/{len(samples)}", result.style)
    return result, Cell(shown.answer, styles.TEXT), Cell(reason_text(shown, say) or None, styles.TEXT)
