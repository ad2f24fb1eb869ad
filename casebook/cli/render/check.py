"""What `check` found, as the terminal shows it."""

from collections.abc import Sequence
from itertools import groupby

from casebook.audit.case_health import CaseHealth
from casebook.audit.deep_check.result import DeepCheck, SubmissionVerdict
from casebook.bank.bank import RuleSplit
from casebook.bank.coverage import Share
from casebook.cli.render.terminal import say
from casebook.commands.check import CheckResult
from casebook.commands.columns import role_lines
from casebook.reports.sentences import dollars
from casebook.text import counted, excerpt


def print_check(checked: CheckResult) -> None:
    counts = [
        counted(checked.cases, "case") + ("" if checked.errors else " ready to run"),
        checked.disabled and f"{checked.disabled:,} switched off",
        checked.drafts and counted(checked.drafts, "draft"),
        counted(len(checked.errors), "error"),
        counted(len(checked.warnings), "warning"),
    ]
    say(f"{checked.bank}: {', '.join(count for count in counts if isinstance(count, str))}.", bold=True)
    if checked.columns:
        say("\n".join(["Columns:", *role_lines(checked.columns)]))
    _print_splits(checked.splits)
    if not checked.errors:
        _print_shares("Domains", checked.spread.domains)
        _print_shares("Categories", checked.spread.categories)
        for advice in checked.spread.advice:
            say(f"  {advice}")
    _print_health(checked.health)
    if checked.deep:
        _print_deep(checked.deep)


def _print_splits(splits: Sequence[RuleSplit], shown: int = 30) -> None:
    if splits:
        say("Rules, as they were split:")
    for split in splits[:shown]:
        say(f"  {split.place} ({split.id})")
        for side, rules in (("must:    ", split.must_include), ("must not:", split.must_not_include)):
            for rule in rules:
                say(f"    {side} {excerpt(rule, 200)}")
    if len(splits) > shown:
        say(f"  And {counted(len(splits) - shown, 'more cell')}, which --json lists.")


def _print_health(health: CaseHealth) -> None:
    groups = [
        ("Solved", health.solved, "Every model passes. Add harder cases beside them."),
        ("Suspect", health.suspect, "No model has passed. Read the answers, or try --deep."),
        (
            "Flaky",
            health.flaky,
            "Both passed and failed with nothing changed. Sharpen the rules, or use --repeat.",
        ),
    ]
    if any(ids for _, ids, _ in groups):
        say(f"\nFrom {counted(health.runs, 'run')} of {counted(health.models, 'model')}:", bold=True)
    for title, ids, advice in groups:
        if ids:
            say(f"  {title} ({len(ids):,}): {_listed(ids)}\n    {advice}")


def _print_deep(deep: DeepCheck) -> None:
    judging = f"judged by {', '.join(deep.judges)}" if deep.judges else "with no judge"
    cost = f" for {dollars(deep.judge_cost_usd)}" if deep.judge_cost_usd else ""
    counts = f"{len(deep.sound):,} sound, {len(deep.broken):,} broken, {len(deep.not_tried):,} not tried"
    say(f"\nDeep check, {judging}{cost}: {counts}.", bold=True)
    _print_submissions(deep.submissions)
    if deep.broken:
        say(f"  Broken ({len(deep.broken):,}): {_listed(deep.broken)}")
    by_reason: dict[str, list[str]] = {}
    for each in deep.not_tried:
        by_reason.setdefault(each.reason, []).append(each.id)
    for reason, ids in by_reason.items():
        say(f"  Not tried ({len(ids):,}): {_listed(ids)}\n    {reason}")


def _print_submissions(submissions: Sequence[SubmissionVerdict]) -> None:
    width = min(60, max((len(each.submission) for each in submissions), default=0))
    for case_id, of_case in groupby(submissions, lambda each: each.id):
        say(f"  {case_id}")
        for each in of_case:
            score = "" if each.score is None else f", {each.score:g} of 100"
            differs = ", against its folder" if each.agrees is False else ""
            found = f"{each.verdict}{score}{differs}" if each.verdict else "not run"
            say(
                f"    {each.submission:{width}}  {found}",
                fg="yellow" if differs or not each.verdict else None,
            )


def _listed(ids: Sequence[str], shown: int = 20) -> str:
    more = f" and {len(ids) - shown:,} more, which --json lists" if len(ids) > shown else ""
    return ", ".join(ids[:shown]) + more


def _print_shares(title: str, shares: Sequence[Share]) -> None:
    if any(share.name and share.cases for share in shares):
        parts = [
            f"{share.name or 'none'} {share.cases:,} ({share.share:.0%}"
            + (")" if share.target is None else f", target {share.target:.0%})")
            for share in shares
        ]
        say(f"{title}: {excerpt(', '.join(parts), 600)}")
