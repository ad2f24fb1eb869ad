"""What a run's figures mean, in plain English or Chinese, for the terminal, the tab and the page alike."""

import math
from collections import Counter

from casebook.analysis.flips import Cause
from casebook.cases.case import CATEGORIES, Category
from casebook.cases.categories import CHINESE_NAMES
from casebook.reports.results import Comparison, RunReport
from casebook.rubrics.scoring import CUT_OFF, EMPTY
from casebook.text import counted, excerpt

_SIGNIFICANT = 0.05

CATEGORY_HELP: dict[Category, tuple[str, str]] = {
    "Facts": (
        "got a fact wrong or left it out. Try giving it the source, or a model that knows more.",
        "事实说错或遗漏。可以提供参考资料，或换知识更全的模型。",
    ),
    "Relations": (
        "linked facts wrongly, in meaning, logic or time. Try asking it to reason first.",
        "语义、逻辑或时间关系弄错。可以要求它先推理再作答。",
    ),
    "Procedures": (
        "slipped in a method, a sum or a format. Try listing the steps, or showing an example.",
        "步骤、计算或格式出错。可以写明步骤，或给一个示例。",
    ),
    "Meta": (
        "was sure when it should not be. Try telling it when to doubt, warn or ask.",
        "不该肯定时过于肯定。可以告诉它何时该存疑、提醒或追问。",
    ),
}
CHINESE_WORDS = {
    "pass": "通过",
    "fail": "不通过",
    "ungraded": "未评分",
    "undecided": "待定",
    "excluded": "已排除",
    "bad case": "用例有误",
    "fixed": "变好",
    "broke": "变差",
    "flaky": "不稳定",
    "model": "模型",
    "repair": "修复",
    "agent": "智能体",
    "prompt_version": "提示词版本",
    "system_prompt": "系统提示词",
    "environment": "环境",
    "judge": "评委",
    "sampling": "采样参数",
    "language": "编程语言",
    "time_limit": "时间限制",
    "rules": "规则",
    "new case": "新用例",
    "question edited": "问题已修改",
    "rules edited": "规则已修改",
    "marked as a bad case": "已标为用例有误",
    "ungraded in this run": "本次未评分",
    "ungraded in the baseline": "上次未评分",
    "undecided in this run": "本次待定",
    "undecided in the baseline": "上次待定",
    "not in this run": "本次未运行",
    CUT_OFF: "回答被截断",
    EMPTY: "回答为空",
    **{str(name): chinese for name, chinese in CHINESE_NAMES.items()},
}
CAUSES: dict[Cause, tuple[str, str]] = {
    "model": ("the model", "模型"),
    "prompt": ("the prompt", "提示词"),
    "environment": ("the environment", "环境"),
    "sampling": ("the sampling settings", "采样参数"),
    "language": ("the programming language", "编程语言"),
    "time_limit": ("the time limit", "时间限制"),
    "judge": ("the judge, not the answer", "评委，而非回答"),
    "rules": ("the edited rules", "规则修改"),
    "mark": ("a colleague's mark, as the graders' verdict is unchanged", "同事的判定，自动评分没有变"),
    "flaky": ("a case known to be flaky", "该用例本就不稳定"),
    "chance": ("chance, as nothing changed", "偶然，设置没有变化"),
    "several": ("one of several changes", "多项改动之一"),
}
_LEFT_OUT = {
    "no answer": ("{:,} with no answer", "{:,} 个没有回答"),
    "not chosen": ("{:,} not chosen", "{:,} 个未选中"),
    "switched off": ("{:,} switched off", "{:,} 个已停用"),
    "no answer key": ("{:,} with no answer key", "{:,} 个没有评分依据"),
}


def percent(rate: float | None) -> str:
    """Never 0% or 100% by rounding."""
    if rate is None:
        return "–"
    return f"{min(max(rate, 0.001), 0.999):.1%}" if 0 < rate < 0.01 or 0.99 < rate < 1 else f"{rate:.0%}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${max(amount, 0.0001):.4f}"


class Sentences:
    def __init__(self, language: str) -> None:
        self.chinese = language == "zh"

    def __call__(self, english: str, chinese: str) -> str:
        return chinese if self.chinese else english

    def word(self, key: str) -> str:
        """A status, a category, a variable or a reason, by the name that it has in JSON."""
        return CHINESE_WORDS.get(key, key) if self.chinese else key.replace("_", " ")

    def listed(self, parts: list[str]) -> str:
        return self(", ", "，").join(parts)

    def cause(self, cause: Cause) -> str:
        return self("Likely cause: ", "可能的原因：") + self(*CAUSES[cause]) + self(".", "。")

    def category_help(self, category: Category) -> str:
        return self.word(category) + self(": ", "：") + self(*CATEGORY_HELP[category])

    def title(self, run: RunReport) -> str:
        parts = [f"Run {run.run}", run.model]
        if run.prompt_version:
            parts.append(self("prompt ", "提示词 ") + run.prompt_version)
        if run.environment:
            parts.append(run.environment)
        if run.mode != "model":
            parts.append(self(f"{run.mode} mode", f"{self.word(run.mode)}模式"))
        if run.frozen:
            parts.append(self("frozen as ", "冻结版本 ") + run.frozen)
        if run.regrade_of:
            parts.append(self(f"regrade of run {run.regrade_of}", f"对 Run {run.regrade_of} 重新评分"))
        if run.peer_score is not None:
            parts.append(self("judged by its peers", "模型互评"))
        elif run.judges:
            parts.append(self("judged by ", "评委 ") + self.listed(run.judges))
        return " · ".join(parts)

    def pass_rate(self, run: RunReport) -> str:
        counts = {"ungraded": run.ungraded, "undecided": run.undecided, "excluded": run.excluded}
        aside = self.listed([f"{count:,} {self.word(name)}" for name, count in counts.items() if count])
        aside = self(f" Not counted: {aside}.", f"未计入：{aside}。") if aside else ""
        if run.interval is None:
            return self("No pass rate: nothing was graded.", "没有通过率：没有任何用例得到评分。") + aside
        graded, rate = run.passed + run.failed, percent(run.pass_rate)
        low, high = map(percent, run.interval)
        over = (
            ""
            if graded == run.cases
            else self(f" answers to {counted(run.cases, 'case')}", f"（{run.cases} 个用例）")
        )
        return self(
            f"Pass rate {rate}: {run.passed:,} of {graded:,}{over} passed "
            f"(95% interval {low} to {high}).{aside}",
            f"通过率 {rate}：{graded:,} 个回答{over}中 {run.passed:,} 个通过"
            f"（95% 区间 {low} 至 {high}）。{aside}",
        )

    def left_out(self, run: RunReport) -> list[str]:
        """The bank's cases that the run does not cover."""
        total = sum(run.left_out.values())
        reasons = self.listed(
            [self(*_LEFT_OUT.get(why, ("{:,}", "{:,}"))).format(count) for why, count in run.left_out.items()]
        )
        sentence = self(
            f"{counted(total, 'case')} left out: {reasons}.", f"另有 {total:,} 个用例未运行：{reasons}。"
        )
        return [sentence] if total else []

    def overruled(self, run: RunReport) -> list[str]:
        """The graders' own pass rate, to stand beside one that colleagues have moved."""
        count = sum(result.status != result.graded_status for result in run.results)
        rate = percent(run.graded_pass_rate)
        sentence = self(
            f"Colleagues' marks changed {counted(count, 'result')}. The graders alone gave {rate}.",
            f"同事的判定改变了 {count:,} 个结果。仅按自动评分，通过率为 {rate}。",
        )
        return [sentence] if count else []

    def clusters(self, run: RunReport) -> str:
        if not run.failed:
            return self("No failures.", "没有失败。")
        ranked = sorted(CATEGORIES, key=lambda name: -run.categories[name])
        parts = [f"{self.word(name)} {run.categories[name]:,}" for name in ranked if run.categories[name]]
        if other := run.failed - sum(run.categories.values()):
            parts.append(self(f"no category {other:,}", f"未分类 {other:,}"))
        first, second = (run.categories[name] for name in ranked[:2])
        if first > max(second, other, 1):
            top = self.word(ranked[0])
            return self(
                f"Failures cluster in {top}: {self.listed(parts)}.",
                f"失败集中在{top}类：{self.listed(parts)}。",
            )
        return self(f"Failures: {self.listed(parts)}.", f"失败分布：{self.listed(parts)}。")

    def retrieval(self, run: RunReport) -> list[str]:
        counts = run.retrieval
        if not counts or not (counts.search_missed or counts.model_misread):
            return []
        missed, misread = counts.search_missed, counts.model_misread
        return [
            self(
                f"The search missed in {missed:,}, and the model misread the right sources in {misread:,}.",
                f"检索未命中 {missed:,} 个，检索正确但模型误读 {misread:,} 个。",
            )
        ]

    def own_categories(self, run: RunReport) -> list[str]:
        counts = Counter(result.own_category for result in run.results if result.own_category)
        causes = self.listed([f"{excerpt(name, 30)} {count:,}" for name, count in counts.most_common(6)])
        return (
            [self(f"Causes that colleagues named: {causes}.", f"同事标注的原因：{causes}。")]
            if counts
            else []
        )

    def difference(self, comparison: Comparison) -> list[str]:
        """How large the change is, and how small a one so many cases could show."""
        if comparison.difference is None or comparison.difference_interval is None:
            return []
        change, low, high = (
            f"{each * 100:+.1f}" for each in (comparison.difference, *comparison.difference_interval)
        )
        count, smallest = comparison.comparable, math.ceil((comparison.detectable_change or 0) * 100)
        found = self(
            f"On the {counted(count, 'comparable case')}, the difference is {change} points "
            f"(95% interval {low} to {high}).",
            f"在 {count:,} 个可比用例上，相差 {change} 个百分点（95% 区间 {low} 至 {high}）。",
        )
        reach = self(
            f"So many cases can detect a change of about {counted(smallest, 'point')} or more. "
            "For a smaller one, add cases.",
            f"这些用例能测出约 {smallest} 个百分点以上的变化。要测出更小的变化，请增加用例。",
        )
        too_few = self(
            "These cases are too few to tell even a large change from noise. Add cases.",
            "用例太少，再大的变化也难以与随机波动区分。请增加用例。",
        )
        return [found, reach if smallest else too_few]

    def flips(self, comparison: Comparison | None) -> str:
        if comparison is None:
            return self("There is no earlier run to compare with.", "还没有可对比的运行。")
        changed = self.listed([self.word(name) for name in comparison.changed])
        what = (
            self(f"changed: {changed}", f"改动：{changed}") if changed else self("same settings", "设置相同")
        )
        fixed, broke = len(comparison.fixed), len(comparison.broke)
        parts = [
            self(
                f"{broke:,} broke (pass→fail), {fixed:,} fixed (fail→pass)", f"{broke} 个变差，{fixed} 个变好"
            )
        ]
        if comparison.flaky:
            parts.append(self(f"{len(comparison.flaky):,} flaky", f"{len(comparison.flaky)} 个不稳定"))
        if apart := len(comparison.not_comparable):
            parts.append(self(f"{apart:,} not comparable", f"{apart} 个不可比"))
        rate = comparison.baseline_pass_rate
        before = self("nothing graded", "没有评分") if rate is None else percent(rate)
        return self(
            f"Since run {comparison.baseline} ({before}; {what}): {self.listed(parts)}.",
            f"相比 Run {comparison.baseline}（{before}；{what}）：{self.listed(parts)}。",
        )

    def noise(self, comparison: Comparison) -> str:
        if not comparison.comparable:
            return self("No case can be compared.", "没有可对比的用例。")
        if not comparison.flips:
            return self("Nothing flipped.", "没有用例翻转。")
        chance = "p < 0.001" if comparison.p_value < 0.001 else f"p = {comparison.p_value:#.2g}"
        if comparison.p_value >= _SIGNIFICANT:
            return self(
                f"The difference could be noise ({chance}).", f"这点差别可能只是随机波动（{chance}）。"
            )
        return self(
            f"The difference is unlikely to be noise ({chance}).", f"这个差别不太可能是随机波动（{chance}）。"
        )

    def synthetic(self, run: RunReport) -> list[str]:
        if run.synthetic is None:
            return []
        passed, graded = run.synthetic.passed, run.synthetic.passed + run.synthetic.failed
        return [
            self(
                f"Synthetic cases, counted apart: {passed} of {graded} passed.",
                f"合成用例单独统计：{graded} 个中 {passed} 个通过。",
            )
        ]

    def several_changes(self, comparison: Comparison | None) -> list[str]:
        if comparison is None or len(comparison.changed) < 2:
            return []
        return [
            self(
                "More than one thing changed, so a flip cannot be put down to any one. Change one at a time.",
                "同时改了不止一项，翻转无法归因。请每次只改一项。",
            )
        ]

    def cautions(self, run: RunReport) -> list[str]:
        """What a reader must know before trusting the figures."""
        cut_off = sum(result.cut_off for result in run.results)
        conflicts = sum(result.reviews_conflict for result in run.results)
        possible = [
            run.marks_damaged
            and self(
                "The log of colleagues' marks was edited, so the figures that rest on marks are unsound.",
                "同事判定的记录被改动过，依赖这些判定的数字不可信。",
            ),
            run.screening_only
            and self(
                "The local judge is a small model, for screening only. Check its verdicts.",
                "本地评委是小模型，仅供初筛。请核对它的判定。",
            ),
            run.self_judged
            and self(
                "The judge is the model under test, and may favour its own answers.",
                "评委就是被测模型，可能偏向自己的回答。",
            ),
            run.unblinded
            and self(
                "This run is unblinded: its code or agent was not confined, and could have read the key.",
                "本次运行不是盲测：代码或智能体未被隔离，可能读到了答案。",
            ),
            cut_off
            and self(
                f"Cut off before the end: {counted(cut_off, 'answer')}. A higher --max-tokens may help.",
                f"{cut_off} 个回答被截断。可以调高 --max-tokens。",
            ),
            conflicts
            and self(
                f"Colleagues' marks conflict on {counted(conflicts, 'answer')}. The latest mark counts.",
                f"{conflicts} 个回答的同事判定互相冲突，以最新的为准。",
            ),
        ]
        if blank := run.left_out.get("no answer"):
            possible.append(
                self(
                    f"Blank answers are not counted, which may lift the pass rate: {counted(blank, 'case')}. "
                    "Fill them in, writing (none) where there was no reply.",
                    f"{blank} 个用例的回答为空，未计入通过率，通过率可能偏高。"
                    "请补上回答；确实没有回复的写（无）。",
                )
            )
        faults: dict[str, list[str]] = {}
        for result in run.results:
            if result.status == "ungraded":
                faults.setdefault(result.fault or "", []).append(result.id)
        ungraded = [
            self(f"{len(ids):,} ungraded: ", f"{len(ids)} 个未评分：")
            + f"{excerpt(fault, 400)} ({excerpt(', '.join(dict.fromkeys(ids)), 40)})"
            for fault, ids in sorted(faults.items(), key=lambda pair: -len(pair[1]))[:3]
        ]
        return [
            *(line for line in possible if isinstance(line, str)),
            *self.several_changes(run.comparison),
            *ungraded,
        ]
