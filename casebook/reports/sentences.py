"""What a run's figures mean, in plain words, for the terminal, the tab and the page alike."""

import math
from collections import Counter

from casebook.analysis.flips import Cause
from casebook.cases.case import CATEGORIES, Category
from casebook.i18n import Translator, translatable, translate_reason, translate_rule
from casebook.reports.results import Comparison, RunReport
from casebook.text import excerpt

_SIGNIFICANT = 0.05

_CATEGORY_HELP: dict[Category, str] = {
    "Facts": translatable(
        "Facts: got a fact wrong or left it out. Try giving it the source, or a model that knows more."
    ),
    "Relations": translatable(
        "Relations: linked facts wrongly, in meaning, logic or time. Try asking it to reason first."
    ),
    "Procedures": translatable(
        "Procedures: slipped in a method, a sum or a format. Try listing the steps, or showing an example."
    ),
    "Meta": translatable("Meta: was sure when it should not be. Try telling it when to doubt, warn or ask."),
}
_CAUSES: dict[Cause, str] = {
    "model": translatable("Likely cause: the model."),
    "prompt": translatable("Likely cause: the prompt."),
    "environment": translatable("Likely cause: the environment."),
    "sampling": translatable("Likely cause: the sampling settings."),
    "language": translatable("Likely cause: the programming language."),
    "time_limit": translatable("Likely cause: the time limit."),
    "judge": translatable("Likely cause: the judge, not the answer."),
    "rules": translatable("Likely cause: the edited rules."),
    "mark": translatable("Likely cause: a colleague's mark, as the graders' verdict is unchanged."),
    "flaky": translatable("Likely cause: a case known to be flaky."),
    "chance": translatable("Likely cause: chance, as nothing changed."),
    "several": translatable("Likely cause: one of several changes."),
}
_LEFT_OUT = {
    "no answer": translatable("{n:,} with no answer"),
    "not chosen": translatable("{n:,} not chosen"),
    "switched off": translatable("{n:,} switched off"),
    "no answer key": translatable("{n:,} with no answer key"),
}
# The names in JSON that `Sentences.word` shows.
_NAMES = (
    translatable("pass"),
    translatable("fail"),
    translatable("ungraded"),
    translatable("undecided"),
    translatable("excluded"),
    translatable("bad case"),
    translatable("fixed"),
    translatable("broke"),
    translatable("flaky"),
    translatable("model"),
    translatable("repair"),
    translatable("agent"),
    translatable("prompt version"),
    translatable("system prompt"),
    translatable("environment"),
    translatable("judge"),
    translatable("sampling"),
    translatable("language"),
    translatable("time limit"),
    translatable("rules"),
    translatable("Facts"),
    translatable("Relations"),
    translatable("Procedures"),
    translatable("Meta"),
)


def percent(rate: float | None) -> str:
    """Never 0% or 100% by rounding."""
    if rate is None:
        return "–"
    return f"{min(max(rate, 0.001), 0.999):.1%}" if 0 < rate < 0.01 or 0.99 < rate < 1 else f"{rate:.0%}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${max(amount, 0.0001):.4f}"


class Sentences(Translator):
    def word(self, key: str) -> str:
        """A status, a category, a variable or a reason, by the name that it has in JSON."""
        return self.message(key.replace("_", " "))

    def stored(self, english: str, chinese: str) -> str:
        """A word that tabs are read back by, which the catalogue must not be able to change."""
        return chinese if self.language == "zh" else english

    def reason(self, text: str) -> str:
        """Why an answer failed."""
        category, colon, rest = text.partition(": ")
        if category in CATEGORIES and colon:
            return self("{category}: {reason}", category=self.word(category), reason=self.reason(rest))
        return translate_reason(text, self.language)

    def rule(self, text: str) -> str:
        return translate_rule(text, self.language)

    def cause(self, cause: Cause) -> str:
        return self(_CAUSES[cause])

    def category_help(self, category: Category) -> str:
        return self(_CATEGORY_HELP[category])

    def title(self, run: RunReport) -> str:
        parts = [f"Run {run.run}", run.model]
        if run.prompt_version:
            parts.append(self("prompt {prompt_version}", prompt_version=run.prompt_version))
        if run.environment:
            parts.append(run.environment)
        if run.mode != "model":
            parts.append(self("{word} mode", word=self.word(run.mode)))
        if run.frozen:
            parts.append(self("frozen as {frozen}", frozen=run.frozen))
        if run.regrade_of:
            parts.append(self("regrade of run {regrade_of}", regrade_of=run.regrade_of))
        if run.peer_score is not None:
            parts.append(self("judged by its peers"))
        elif run.judges:
            parts.append(self("judged by {judges}", judges=self.listed(run.judges)))
        return " · ".join(parts)

    def pass_rate(self, run: RunReport) -> str:
        counts = [
            run.ungraded and self("{n:,} ungraded", n=run.ungraded),
            run.undecided and self("{n:,} undecided", n=run.undecided),
            run.excluded and self("{n:,} excluded", n=run.excluded),
        ]
        aside = self.listed([count for count in counts if isinstance(count, str)])
        return self.sentences(self._rate(run), aside and self("Not counted: {counts}.", counts=aside))

    def _rate(self, run: RunReport) -> str:
        if run.interval is None:
            return self("No pass rate: nothing was graded.")
        graded, (low, high) = run.passed + run.failed, map(percent, run.interval)
        figures = {
            "rate": percent(run.pass_rate),
            "passed": run.passed,
            "graded": graded,
            "low": low,
            "high": high,
        }
        if graded == run.cases:
            return self(
                "Pass rate {rate}: {passed:,} of {graded:,} passed (95% interval {low} to {high}).", **figures
            )
        return self(
            "Pass rate {rate}: {passed:,} of {graded:,} answers to {cases} passed "
            "(95% interval {low} to {high}).",
            cases=self.counted(run.cases, "case"),
            **figures,
        )

    def left_out(self, run: RunReport) -> list[str]:
        """The bank's cases that the run does not cover."""
        total = sum(run.left_out.values())
        reasons = self.listed([self(_LEFT_OUT.get(why, "{n:,}"), n=n) for why, n in run.left_out.items()])
        sentence = self("{cases} left out: {reasons}.", cases=self.counted(total, "case"), reasons=reasons)
        return [sentence] if total else []

    def overruled(self, run: RunReport) -> list[str]:
        """The graders' own pass rate, to stand beside one that colleagues have moved."""
        count = sum(result.status != result.graded_status for result in run.results)
        rate = percent(run.graded_pass_rate)
        sentence = self(
            "Colleagues' marks changed {results}. The graders alone gave {rate}.",
            results=self.counted(count, "result"),
            rate=rate,
        )
        return [sentence] if count else []

    def clusters(self, run: RunReport) -> str:
        if not run.failed:
            return self("No failures.")
        ranked = sorted(CATEGORIES, key=lambda name: -run.categories[name])
        parts = [f"{self.word(name)} {run.categories[name]:,}" for name in ranked if run.categories[name]]
        if other := run.failed - sum(run.categories.values()):
            parts.append(self("no category {other:,}", other=other))
        first, second = (run.categories[name] for name in ranked[:2])
        counts = self.listed(parts)
        if first > max(second, other, 1):
            top = self.word(ranked[0])
            return self("Failures cluster in {top}: {counts}.", top=top, counts=counts)
        return self("Failures: {counts}.", counts=counts)

    def retrieval(self, run: RunReport) -> list[str]:
        counts = run.retrieval
        if not counts or not (counts.search_missed or counts.model_misread):
            return []
        missed, misread = counts.search_missed, counts.model_misread
        return [
            self(
                "The search missed in {missed:,}, and the model misread the right sources in {misread:,}.",
                missed=missed,
                misread=misread,
            )
        ]

    def own_categories(self, run: RunReport) -> list[str]:
        counts = Counter(result.own_category for result in run.results if result.own_category)
        causes = self.listed([f"{excerpt(name, 30)} {count:,}" for name, count in counts.most_common(6)])
        return [self("Causes that colleagues named: {causes}.", causes=causes)] if counts else []

    def difference(self, comparison: Comparison) -> list[str]:
        """How large the change is, and how small a one so many cases could show."""
        if comparison.difference is None or comparison.difference_interval is None:
            return []
        change, low, high = (
            f"{each * 100:+.1f}" for each in (comparison.difference, *comparison.difference_interval)
        )
        count, smallest = comparison.comparable, math.ceil((comparison.detectable_change or 0) * 100)
        found = self(
            "On the {comparable_cases}, the difference is {change} points (95% interval {low} to {high}).",
            comparable_cases=self.counted(count, "comparable case"),
            change=change,
            low=low,
            high=high,
        )
        reach = self(
            "So many cases can detect a change of about {points} or more. For a smaller one, add cases.",
            points=self.counted(smallest, "point"),
        )
        too_few = self("These cases are too few to tell even a large change from noise. Add cases.")
        return [found, reach if smallest else too_few]

    def flips(self, comparison: Comparison | None) -> str:
        if comparison is None:
            return self("There is no earlier run to compare with.")
        changed = self.listed([self.word(name) for name in comparison.changed])
        what = self("changed: {changed}", changed=changed) if changed else self("same settings")
        fixed, broke = len(comparison.fixed), len(comparison.broke)
        parts = [self("{broke:,} broke (pass→fail), {fixed:,} fixed (fail→pass)", broke=broke, fixed=fixed)]
        if comparison.flaky:
            parts.append(self("{count:,} flaky", count=len(comparison.flaky)))
        if apart := len(comparison.not_comparable):
            parts.append(self("{apart:,} not comparable", apart=apart))
        rate, counts = comparison.baseline_pass_rate, self.listed(parts)
        before = self("nothing graded") if rate is None else percent(rate)
        return self(
            "Since run {baseline} ({before}; {what}): {counts}.",
            baseline=comparison.baseline,
            before=before,
            what=what,
            counts=counts,
        )

    def noise(self, comparison: Comparison) -> str:
        if not comparison.comparable:
            return self("No case can be compared.")
        if not comparison.flips:
            return self("Nothing flipped.")
        chance = "p < 0.001" if comparison.p_value < 0.001 else f"p = {comparison.p_value:#.2g}"
        if comparison.p_value >= _SIGNIFICANT:
            return self("The difference could be noise ({chance}).", chance=chance)
        return self("The difference is unlikely to be noise ({chance}).", chance=chance)

    def synthetic(self, run: RunReport) -> list[str]:
        if run.synthetic is None:
            return []
        passed, graded = run.synthetic.passed, run.synthetic.passed + run.synthetic.failed
        return [
            self("Synthetic cases, counted apart: {passed} of {graded} passed.", passed=passed, graded=graded)
        ]

    def several_changes(self, comparison: Comparison | None) -> list[str]:
        if comparison is None or len(comparison.changed) < 2:
            return []
        return [
            self(
                "More than one thing changed, so a flip cannot be put down to any one. Change one at a time."
            )
        ]

    def cautions(self, run: RunReport) -> list[str]:
        """What a reader must know before trusting the figures."""
        return [*self.doubts(run), *self._ungraded(run)]

    def doubts(self, run: RunReport) -> list[str]:
        """The cautions that quote nothing."""
        cut_off = sum(result.cut_off for result in run.results)
        conflicts = sum(result.reviews_conflict for result in run.results)
        possible = [
            run.marks_damaged
            and self(
                "The log of colleagues' marks was edited, so the figures that rest on marks are unsound."
            ),
            run.screening_only
            and self("The local judge is a small model, for screening only. Check its verdicts."),
            run.self_judged and self("The judge is the model under test, and may favour its own answers."),
            run.relay == "assistant"
            and self("An assistant ran this itself, and casebook cannot prove that it did not read the key."),
            run.key_seen and self("The assistant had been shown some of the key shortly before this run."),
            run.batched
            and self(
                "Questions were asked in a batch, not each afresh, so one may have helped with another."
            ),
            run.unblinded
            and not run.relay
            and self(
                "This run is unblinded: its code or agent was not confined, and could have read the key."
            ),
            cut_off
            and self(
                "Cut off before the end: {answers}. A higher --max-tokens may help.",
                answers=self.counted(cut_off, "answer"),
            ),
            conflicts
            and self(
                "Colleagues' marks conflict on {answers}. The latest mark counts.",
                answers=self.counted(conflicts, "answer"),
            ),
        ]
        if blank := run.left_out.get("no answer"):
            possible.append(
                self(
                    "Blank answers are not counted, which may lift the pass rate: {cases}. "
                    "Fill them in, writing (none) where there was no reply.",
                    cases=self.counted(blank, "case"),
                )
            )
        return [*(line for line in possible if isinstance(line, str)), *self.several_changes(run.comparison)]

    def _ungraded(self, run: RunReport) -> list[str]:
        faults: dict[str, list[str]] = {}
        for result in run.results:
            if result.status == "ungraded":
                faults.setdefault(result.fault or "", []).append(result.id)
        return [
            self(
                "{n:,} ungraded: {fault} ({ids})",
                n=len(ids),
                fault=excerpt(self.message(fault), 400),
                ids=excerpt(", ".join(dict.fromkeys(ids)), 40),
            )
            for fault, ids in sorted(faults.items(), key=lambda pair: -len(pair[1]))[:3]
        ]
