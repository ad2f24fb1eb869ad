"""The columns of a score tab, from left to right. To add one, add a line to `COLUMNS`."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from casebook.attachments.previews import caption
from casebook.cases.case import Case
from casebook.history.score_tab_format import CHINESE_HEADERS, parse_header
from casebook.i18n import translatable
from casebook.prompts import Attempt
from casebook.reports import styles
from casebook.reports.results import CaseResult, Flip, RuleResult
from casebook.reports.review_priority import reasons_to_look
from casebook.reports.sentences import Sentences
from casebook.reports.transcripts import Labelled, answer_text, calls_text, numbered_turns, sources_text
from casebook.sheets.protocol import Cell, Style
from casebook.text import excerpt

_MOST_LABELS, _LONGEST_LABEL = 20, 200


class ScoreRow(Struct, gc=False):
    """All that is known of one sample."""

    say: Sentences
    result: CaseResult
    case: Case
    attempt: Attempt | None
    flip: Flip | None = None
    not_comparable: str | None = None
    spot_check: bool = False
    repeats: bool = False  # the run asked some case more than once


class ScoreColumn(Struct, frozen=True):
    """A column that is blank in every row is left out, unless it is `always` there."""

    header: str
    width: float  # in characters
    content: Callable[[ScoreRow], Cell | str | float | None]
    style: Style = styles.TEXT
    own: bool = False  # the bank's, whose header is a user's text
    always: bool = False
    elastic: bool = False  # takes its share of the screen that the others leave

    def title(self, say: Sentences) -> str:
        if self.own:
            return self.header
        chinese = CHINESE_HEADERS.get(self.header)
        return say.stored(self.header, chinese) if chinese else say(self.header)

    def cell(self, row: ScoreRow) -> Cell:
        content = self.content(row)
        if isinstance(content, Cell):
            return content
        if content in (None, ""):
            return Cell(None, styles.TEXT if self.style is styles.ATTENTION else self.style)
        return Cell(content, self.style)


def question_text(case: Case, say: Sentences) -> str:
    asked = numbered_turns([case.user_input, *case.next_turns], _turn(say))
    if not case.conversation:
        return asked
    roles = {"user": say("User"), "assistant": say("Assistant")}
    turns = [(roles.get(turn.role, turn.role), turn.content) for turn in case.conversation]
    return "\n".join(f"{role}: {text}" for role, text in [*turns, (roles["user"], asked)])


def _turn(say: Sentences) -> Labelled:
    return lambda number, text: say("Turn {number}: {text}", number=number, text=text)


def _attachments(row: ScoreRow) -> str:
    return "\n".join(map(caption, row.case.attachments))


def _answer(row: ScoreRow) -> str | None:
    return answer_text(row.attempt, _turn(row.say)) if row.attempt else None


def _sources(row: ScoreRow) -> str | None:
    none_found = row.say("The search found nothing.")
    return sources_text(row.attempt, _turn(row.say), none_found) if row.attempt else None


def _calls(row: ScoreRow) -> str | None:
    return calls_text(row.attempt, _turn(row.say)) if row.attempt else None


def badge(word: str, say: Sentences) -> Cell:
    return Cell(say.word(word).capitalize(), styles.BADGES[word])


def reason_text(result: CaseResult, say: Sentences) -> str:
    """Why an answer did not pass."""
    if result.status == "ungraded":
        return say.message(result.fault or "")
    reason = say.reason((result.failure_reason or "").removeprefix(f"{result.category}: "))
    return reason[:1].upper() + reason[1:]


def _change(row: ScoreRow) -> Cell | str | None:
    if row.result.change:
        return badge(row.result.change, row.say)
    if row.result.synthetic:
        return row.say("Synthetic")
    return row.say.word(row.not_comparable).capitalize() if row.not_comparable else None


def _why(row: ScoreRow) -> str:
    say, result = row.say, row.result
    lines = [reason_text(result, say)]
    for review in result.reviews:
        said = say.listed([*filter(None, [review.verdict and say.word(review.verdict), review.note])])
        who = review.reviewer or say("A colleague")
        said = said or review.own_category or say.word(review.category or "")
        lines.append(say("{heading}: {listed}", heading=who, listed=said))
    if result.status != result.graded_status:
        graded = say.word(result.graded_status)
        lines.append(say("The graders said: {graded}", graded=graded))
    if row.flip:
        lines.append(say.cause(row.flip.cause))
    return "\n".join(filter(None, lines))


def _category(row: ScoreRow) -> str | None:
    category = row.result.category and row.say.word(row.result.category)
    return "\n".join(filter(None, [category, row.result.own_category]))


def _rules(row: ScoreRow) -> str:
    say, result = row.say, row.result
    changed = {rule.text for rule in row.flip.rules} if row.flip else ()
    lines = [_rule(rule, rule.text in changed, say) for rule in result.rules]
    if result.tests_total:
        passed, total = result.tests_passed, result.tests_total
        lines.insert(0, say("Tests passed: {passed} of {total}", passed=passed, total=total))
    return "\n".join(lines or [_with_ban(rule.id, say.rule(rule.text), say) for rule in row.case.rules])


def _rule(rule: RuleResult, changed: bool, say: Sentences) -> str:
    text = say.rule(rule.text)
    if changed:
        text = say("{text} (flipped)", text=text)
    if rule.met is None:
        line = say("? Tied: {text}", text=_with_ban(rule.id, text, say))
    elif rule.id.startswith("N"):
        line = (
            say("✓ Avoided: {text}", text=text) if rule.met else say("✗ Hit, and must not: {text}", text=text)
        )
    else:
        line = say("✓ Hit: {text}", text=text) if rule.met else say("✗ Missed: {text}", text=text)
    return f"{line}\n    “{rule.quote}”" if rule.quote else line


def _with_ban(rule_id: str, text: str, say: Sentences) -> str:
    return say("Must not: {text}", text=text) if rule_id.startswith("N") else text


def _looks(row: ScoreRow) -> str:
    return "\n".join(reasons_to_look(row.result, row.spot_check, row.say))


def _to_fill(header: str, width: float) -> ScoreColumn:
    return ScoreColumn(header, width, lambda row: None, styles.INPUT, always=True)


# The columns up to `Your verdict` share a laptop's screen, so each one added there narrows the elastic ones.
COLUMNS = (
    ScoreColumn("Case", 11, lambda row: row.result.id, styles.NAME, always=True),
    ScoreColumn("Sample", 9, lambda row: row.result.sample if row.repeats else None, styles.NUMBER),
    ScoreColumn("Result", 10, lambda row: badge(row.result.status, row.say), always=True),
    ScoreColumn("Change", 10, _change, styles.MUTED, always=True),
    ScoreColumn("Question", 30, lambda row: question_text(row.case, row.say), always=True, elastic=True),
    ScoreColumn(translatable("Attachments"), 17, _attachments, styles.MUTED),
    ScoreColumn("Answer", 44, _answer, always=True, elastic=True),
    ScoreColumn("Why", 30, _why, always=True, elastic=True),
    ScoreColumn("Worth a look", 14, _looks, styles.ATTENTION, always=True),
    _to_fill("Your verdict", 14),
    _to_fill("Your category", 16),
    _to_fill("Note", 26),
    _to_fill("Reviewer", 13),
    ScoreColumn("Rules", 46, _rules, always=True),
    ScoreColumn(translatable("Sources"), 46, _sources),
    ScoreColumn(translatable("Tool calls"), 36, _calls),
    ScoreColumn(translatable("Expected"), 32, lambda row: row.case.expected),
    ScoreColumn("Earlier answer", 32, lambda row: row.flip.answer_before if row.flip else None, styles.MUTED),
    ScoreColumn("Category", 13, _category, always=True),
    ScoreColumn("Score", 9, lambda row: row.result.score, styles.NUMBER, always=True),
    ScoreColumn("Verdict", 11, lambda row: row.result.verdict, styles.NUMBER),
    ScoreColumn(translatable("Domain"), 14, lambda row: row.case.domain),
    ScoreColumn(translatable("Tags"), 16, lambda row: ", ".join(row.case.tags)),
    ScoreColumn(translatable("Difficulty"), 12, lambda row: row.case.difficulty),
)


def label_columns(cases: Iterable[Case], say: Sentences) -> list[ScoreColumn]:
    """The bank's own columns, to filter by. One called `Note` or `Case` must not be read back as a mark."""
    taken = {column.title(say).casefold() for column in COLUMNS}

    def column(name: str) -> ScoreColumn:
        clashes = parse_header(name) or name.casefold() in taken
        header = say("{name} (bank)", name=name) if clashes else name
        return ScoreColumn(
            header, 18, lambda row: excerpt(row.case.metadata.get(name, ""), _LONGEST_LABEL), own=True
        )

    names = dict.fromkeys(name for case in cases for name in case.metadata)
    return [column(name) for name in list(names)[:_MOST_LABELS]]
