"""A run and its flips as Markdown, for a pull request.

Text from a bank, a model or a provider goes only in code spans and code blocks. Escaping would not do:
GitHub makes mentions, issue references and links out of plain text after it has read the Markdown.
"""

import itertools
import re
from collections.abc import Iterable, Iterator

from casebook.i18n import translatable
from casebook.reports.results import Comparison, Confirmation, Flip, RuleFlip, RunReport
from casebook.reports.review_priority import certainty
from casebook.reports.sentences import Sentences
from casebook.text import counted, excerpt, printable

# A comment on GitHub holds 65,536 characters.
MOST_BYTES = 60_000
_ANSWER_LENGTH, _ANSWER_LINES = 800, 20
_MOST_RULES, _MOST_IDS, _MOST_FAILURES = 5, 20, 20
_VERDICTS = {
    "confirmed": translatable("Confirmed"),
    "noise": translatable("Noise"),
    "unsettled": translatable("Unsettled"),
}
_KEPT = {True: translatable("kept"), False: "not kept", None: "not there"}
_ENGLISH = Sentences("en")


def markdown_summary(run: RunReport) -> str:
    """What matters most comes first, and what does not fit is left out whole."""
    ending = "_There is more than fits here. `casebook compare` and the score tab show it all._"
    blocks, room = [], MOST_BYTES - len(ending) - 1
    for block in _blocks(run):
        room -= len(block.encode()) + 2
        if room < 0:
            blocks.append(ending)
            break
        blocks.append(block)
    return "\n\n".join(blocks) + "\n"


def confirmation_sentence(found: Confirmation, comparison: Comparison) -> str:
    return (
        f"{_VERDICTS[found.verdict]}: asked again, it passed {found.baseline_passed} of "
        f"{found.baseline_graded} with run {comparison.baseline}'s settings, and {found.run_passed} of "
        f"{found.run_graded} with run {comparison.run}'s."
    )


def rule_change(rule: RuleFlip) -> str:
    return f"Rule {rule.id}, {_KEPT[rule.met_before]} → {_KEPT[rule.met_after]}"


def _blocks(run: RunReport) -> Iterator[str]:
    comparison = run.comparison
    yield f"## casebook: run {run.run}" + (f" against run {comparison.baseline}" if comparison else "")
    yield _span(_ENGLISH.title(run))
    yield from (f"**Gate failed:** {_span(failure, 400)}" for failure in run.gate_failures)
    lines = [
        f"**{_ENGLISH.pass_rate(run)}**",
        *_ENGLISH.overruled(run),
        *_ENGLISH.synthetic(run),
        _ENGLISH.clusters(run),
        *_ENGLISH.retrieval(run),
    ]
    lines.append(_ENGLISH.flips(comparison))
    if comparison:
        lines.append(certainty(comparison, _ENGLISH))
    yield _bullets([*lines, *(f"Warning: {_span(warning, 400)}" for warning in run.warnings)])
    if comparison:
        if aside := _set_aside(comparison):
            yield aside
        yield from (_flip(flip, comparison) for flip in sorted(comparison.flips, key=_urgency))
    shown = comparison.broke if comparison else []
    failures = {each.id: each.failure_reason or "" for each in run.results if each.status == "fail"}
    if others := [(case_id, why) for case_id, why in failures.items() if case_id not in shown]:
        lines = [f"{_span(case_id, 60)}: {_span(why)}" for case_id, why in others[:_MOST_FAILURES]]
        title = "Other failures" if shown else "Failures"
        yield f"### {title}\n\n{_bullets([*lines, *_more(len(others) - _MOST_FAILURES)])}"


def _urgency(flip: Flip) -> tuple[bool, bool]:
    return bool(flip.confirmation and flip.confirmation.verdict == "noise"), flip.change == "fixed"


def _set_aside(comparison: Comparison) -> str:
    groups = {"Flaky": comparison.flaky} if comparison.flaky else {}
    for case_id, reason in comparison.not_comparable.items():
        groups.setdefault(f"Not comparable ({reason})", []).append(case_id)
    return "\n\n".join(
        f"{name}: "
        + ", ".join([*(_span(each, 40) for each in ids[:_MOST_IDS]), *_more(len(ids) - _MOST_IDS)])
        for name, ids in groups.items()
    )


def _flip(flip: Flip, comparison: Comparison) -> str:
    lines = [_ENGLISH.cause(flip.cause)]
    if flip.confirmation:
        lines.append(confirmation_sentence(flip.confirmation, comparison))
    if flip.reason:
        lines.append(f"Why it failed: {_span(flip.reason)}")
    lines += [f"{rule_change(rule)}: {_span(rule.text)}" for rule in flip.rules[:_MOST_RULES]]
    if (rest := len(flip.rules) - _MOST_RULES) > 0:
        lines.append(f"… and {counted(rest, 'more rule')}")
    parts = [
        f"### {flip.change.capitalize()}: {_span(flip.id, 60)}",
        _bullets(lines),
        "<details><summary>Both answers</summary>",
        f"Run {comparison.baseline}:",
        _block(flip.answer_before),
        f"Run {comparison.run}:",
        _block(flip.answer_after),
        "</details>",
    ]
    return "\n\n".join(parts)


def _more(count: int) -> list[str]:
    return [f"… and {count:,} more"] if count > 0 else []


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _span(text: str, length: int = 240) -> str:
    """The shortest delimiter that the text lacks, since some readers do not match very long ones."""
    line = printable(excerpt(text, length)) or "–"
    taken = {len(run) for run in re.findall("`+", line)}
    ticks = "`" * next(count for count in itertools.count(1) if count not in taken)
    return f"{ticks} {line} {ticks}" if taken else f"{ticks}{line}{ticks}"


def _block(text: str) -> str:
    """Indented, so that there is no fence for the text to close."""
    whole = text.strip()
    lines = printable(whole[:_ANSWER_LENGTH]).splitlines() or ["(empty)"]
    cut = ["…"] if len(whole) > _ANSWER_LENGTH or len(lines) > _ANSWER_LINES else []
    return "\n".join(f"    {line}" for line in [*lines[:_ANSWER_LINES], *cut])
