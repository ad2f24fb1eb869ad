"""A run's score tab: a few plain lines, then a table for colleagues to read and mark."""

from itertools import zip_longest

from casebook.analysis.baselines import short_name
from casebook.cases.case import AGREES, CATEGORIES, Case
from casebook.history.run import Run
from casebook.history.score_tab_format import CHINESE_HEADERS, CHINESE_VERDICTS, TabSignature
from casebook.reports import styles
from casebook.reports.metric_sentences import code_lines, peer_lines, tries_lines
from casebook.reports.results import CaseResult, Flip, RuleResult, RunReport
from casebook.reports.review_priority import reasons_to_look, spot_checks, urgency
from casebook.reports.sentences import Sentences, dollars
from casebook.rubrics.scoring import CUT_OFF, EMPTY
from casebook.sheets.protocol import Cell, Dropdown, Span, Tab
from casebook.text import excerpt

_WIDTHS = {
    "Case": 13,
    "Sample": 9,
    "Result": 11,
    "Change": 11,
    "Score": 8,
    "Verdict": 11,
    "Category": 12,
    "Why": 32,
    "Question": 34,
    "Answer": 46,
    "Rules": 46,
    "Earlier answer": 32,
    "Worth a look": 16,
    "Your verdict": 14,
    "Your category": 16,
    "Note": 26,
    "Reviewer": 13,
}
_FOR_COLLEAGUES = ("Your verdict", "Your category", "Note", "Reviewer")
_WRAPPED = ("Case", "Change", "Why", "Question", "Answer", "Rules", "Earlier answer", "Worth a look")
_MOST_LINES, _POINTS_PER_LINE = 12, 13.5
_LINE_LENGTH = 170  # what fits above the columns that come before the legend
_MOST_CAUTIONS = 5
_EMPTY, _BLANK, _TO_FILL = Cell(None), Cell(None, styles.TEXT), Cell(None, styles.INPUT)


def score_tab(report: RunReport, run: Run, *, completed: bool = False) -> Tab:
    """`completed` is for a run whose earlier tab showed it unfinished."""
    table = _ResultTable(report, run)
    mark = str(TabSignature(report.run, report.id, report.digest))
    top = _summary(report, table.say, mark, legend_column=table.columns.index("Rules"))
    body = table.rows()
    first, last = len(top) + 1, len(top) + len(body)
    verdicts = tuple(table.say(*pair) for pair in CHINESE_VERDICTS.items())
    choices = {"Your verdict": verdicts, "Your category": tuple(map(table.say.word, CATEGORIES))}
    return Tab(
        name=f"Run {report.run} {'completed' if completed else short_name(run.header)}",
        signature=mark,
        rows=[*top, table.header(), *body],
        widths=[_WIDTHS[name] for name in table.columns],
        heights={0: 22, len(top): 20} | {first + index: table.height(row) for index, row in enumerate(body)},
        header_row=len(top),
        frozen_columns=1,
        dropdowns=[
            Dropdown(Span(first, table.columns.index(name), last, table.columns.index(name)), offered)
            for name, offered in choices.items()
        ],
    )


def _summary(report: RunReport, say: Sentences, mark: str, legend_column: int) -> list[list[Cell]]:
    """Nothing is merged, since Google Sheets cannot freeze a column through a merged cell."""
    comparison = report.comparison
    flips = say.flips(comparison) + (say(" ", "") + say.noise(comparison) if comparison else "")
    costs = ((say("model", "模型"), report.cost_usd), (say("judge", "评委"), report.judge_cost_usd))
    paid = [f"{who} {dollars(cost)}" for who, cost in costs if cost]
    when = report.started_at[:16].replace("T", " ") + " UTC"
    guide = say("If a result is wrong, say so in the blue columns.", "如果结果有误，请填写蓝色的列。")
    figures = (
        peer_lines(report, say) + tries_lines(report.figures, say),
        code_lines(report.figures, say),
    )
    lines = [
        Cell(excerpt(say.title(report), 120), styles.TITLE),
        Cell(say.pass_rate(report), styles.LEAD),
        Cell(
            say(" ", "").join([say.clusters(report), *say.overruled(report), *say.synthetic(report)]),
            styles.LINE,
        ),
        Cell(flips, styles.LINE),
        *(Cell(say(" ", "").join(sentences), styles.LINE) for sentences in figures if sentences),
        *(
            Cell(excerpt(line, _LINE_LENGTH), styles.CAUTION)
            for line in say.cautions(report)[:_MOST_CAUTIONS]
        ),
        # The mark is in the one column that a colleague cannot do without.
        Cell(" · ".join([f"[casebook {mark}]", when, *paid]), styles.FAINT),
    ]
    legend = [*(say.category_help(category) for category in CATEGORIES), guide]
    gap = [_EMPTY] * (legend_column - 1)
    return [
        [line, *gap, Cell(note, styles.FAINT)] if note else [line]
        for line, note in zip_longest(lines, legend)
    ]


def _lines(text: str, width: int) -> int:
    """Roughly, when wrapped. In GB 18030 a Chinese character takes two bytes, as it takes two columns."""
    paragraphs = text[: width * _MOST_LINES * 2].encode("gb18030", "replace").split(b"\n")
    return sum([1 + int(len(paragraph) / (width * 1.1)) for paragraph in paragraphs])


class _ResultTable:
    def __init__(self, report: RunReport, run: Run) -> None:
        self.say = Sentences(run.header.language)
        self._report, self._run = report, run
        self._flips = {flip.id: flip for flip in report.comparison.flips} if report.comparison else {}
        self._not_comparable = report.comparison.not_comparable if report.comparison else {}
        self._spot_checks = spot_checks(report)
        needed = {
            "Sample": any(result.sample > 1 for result in report.results),
            "Verdict": bool(run.programs),
            "Earlier answer": bool(self._flips),
        }
        self.columns = [name for name in _WIDTHS if needed.get(name, True)]
        self._wrapped = [
            (self.columns.index(name), _WIDTHS[name]) for name in _WRAPPED if name in self.columns
        ]

    def header(self) -> list[Cell]:
        return [
            Cell(
                self.say(name, CHINESE_HEADERS[name]),
                styles.INPUT_HEADER if name in _FOR_COLLEAGUES else styles.HEADER,
            )
            for name in self.columns
        ]

    def rows(self) -> list[list[Cell]]:
        ordered = sorted(
            self._report.results, key=lambda result: urgency(result, self._is_spot_check(result))
        )
        return [self._row(result) for result in ordered]

    def height(self, row: list[Cell]) -> float:
        """Not every program fits a row to its text, and one long answer must not fill the screen."""
        lines = max(
            _lines(text, width)
            for column, width in self._wrapped
            if isinstance(text := row[column].value, str)
        )
        return min(lines, _MOST_LINES) * _POINTS_PER_LINE + 5

    def _is_spot_check(self, result: CaseResult) -> bool:
        return (result.id, result.sample) in self._spot_checks

    def _row(self, result: CaseResult) -> list[Cell]:
        say, case, flip = self.say, self._run.cases[result.id].case, self._flips.get(result.id)
        look = reasons_to_look(result, self._is_spot_check(result), say)
        cells = {
            "Case": Cell(result.id, styles.NAME),
            "Sample": Cell(result.sample, styles.NUMBER),
            "Result": Cell(say.word(result.status).capitalize(), styles.BADGES[result.status]),
            "Change": self._change(result),
            "Score": Cell(result.score, styles.NUMBER),
            "Verdict": Cell(result.verdict, styles.NUMBER),
            "Category": Cell(say.word(result.category), styles.TEXT) if result.category else _BLANK,
            "Why": Cell("\n".join(self._why(result, flip)) or None, styles.TEXT),
            "Question": Cell(self._question(case), styles.TEXT),
            "Answer": Cell(result.answer, styles.TEXT),
            "Rules": Cell("\n".join(self._rules(result, case, flip)) or None, styles.TEXT),
            "Earlier answer": Cell(flip.answer_before, styles.MUTED) if flip else _BLANK,
            "Worth a look": Cell("\n".join(look), styles.ATTENTION) if look else _BLANK,
        }
        return [cells.get(name, _TO_FILL) for name in self.columns]

    def _change(self, result: CaseResult) -> Cell:
        if result.change:
            return Cell(self.say.word(result.change).capitalize(), styles.BADGES[result.change])
        if result.synthetic:
            return Cell(self.say("Synthetic", "合成用例"), styles.MUTED)
        reason = self._not_comparable.get(result.id)
        return Cell(self.say.word(reason).capitalize(), styles.MUTED) if reason else _BLANK

    def _why(self, result: CaseResult, flip: Flip | None) -> list[str]:
        say = self.say
        reason = result.fault if result.status == "ungraded" else self._failure(result)
        lines = [reason] if reason else []
        for review in result.reviews:
            said = ", ".join(filter(None, [review.verdict and say.word(review.verdict), review.note]))
            lines.append(
                f"{review.reviewer or say('A colleague', '同事')}: {said or say.word(review.category or '')}"
            )
        if result.status != result.graded_status:
            lines.append(say("The graders said: ", "自动评分：") + say.word(result.graded_status))
        return [*lines, say.cause(flip.cause)] if flip else lines

    def _failure(self, result: CaseResult) -> str:
        reason = (result.failure_reason or "").removeprefix(f"{result.category}: ")
        return self.say.word(reason) if reason in (CUT_OFF, EMPTY) else reason[:1].upper() + reason[1:]

    def _question(self, case: Case) -> str:
        if not case.conversation:
            return case.user_input
        roles = {"user": self.say("User", "用户"), "assistant": self.say("Assistant", "助手")}
        turns = [(roles.get(turn.role, turn.role), turn.content) for turn in case.conversation]
        return "\n".join(f"{role}: {text}" for role, text in [*turns, (roles["user"], case.user_input)])

    def _rules(self, result: CaseResult, case: Case, flip: Flip | None) -> list[str]:
        changed = {rule.text for rule in flip.rules} if flip else ()
        lines = [self._rule(rule, rule.text in changed) for rule in result.rules]
        if result.tests_total:
            passed, total = result.tests_passed, result.tests_total
            lines.insert(0, self.say(f"Tests passed: {passed} of {total}", f"通过测试：{passed}/{total}"))
        return lines or [f"{self._wording(rule.id)}{self._text(rule.text)}" for rule in case.rules]

    def _rule(self, rule: RuleResult, changed: bool) -> str:
        say = self.say
        if rule.met is None:
            outcome = say("? Tied: ", "? 持平：") + self._wording(rule.id)
        elif rule.id.startswith("N"):
            outcome = (
                say("✓ Avoided: ", "✓ 已避免：")
                if rule.met
                else say("✗ Hit, and must not: ", "✗ 触犯禁止项：")
            )
        else:
            outcome = say("✓ Hit: ", "✓ 命中：") if rule.met else say("✗ Missed: ", "✗ 未命中：")
        quote = f"\n    “{rule.quote}”" if rule.quote else ""
        flipped = say(" (flipped)", "（结果翻转）") if changed else ""
        return f"{outcome}{self._text(rule.text)}{flipped}{quote}"

    def _text(self, rule: str) -> str:
        """The rule that casebook itself made of an expected answer is in the tab's language."""
        expected = rule.removeprefix(AGREES)
        return rule if expected == rule else self.say(AGREES, "与参考答案一致：") + expected

    def _wording(self, rule_id: str) -> str:
        return self.say("Must not: ", "禁止：") if rule_id.startswith("N") else ""
