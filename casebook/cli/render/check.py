"""What `check` found, as the terminal shows it."""

from collections.abc import Callable, Sequence
from itertools import groupby

from casebook.audit.case_health import CaseHealth
from casebook.audit.deep_check.result import DeepCheck, SubmissionVerdict
from casebook.bank.bank import RuleSplit
from casebook.bank.coverage import Share
from casebook.cli.render.notes import note_line
from casebook.cli.render.terminal import _, padded, say
from casebook.commands.check import CheckResult
from casebook.commands.columns import role_lines
from casebook.reports.sentences import dollars
from casebook.text import excerpt


def print_check(checked: CheckResult) -> None:
    counts = [
        _.counted(checked.cases, "case")
        if checked.errors
        else _("{cases} ready to run", cases=_.counted(checked.cases, "case")),
        checked.disabled and _("{disabled:,} switched off", disabled=checked.disabled),
        checked.drafts and _.counted(checked.drafts, "draft"),
        _.counted(len(checked.errors), "error"),
        _.counted(len(checked.warnings), "warning"),
    ]
    say(
        _(
            "{bank}: {counts}.",
            bank=checked.bank,
            counts=_.listed([count for count in counts if isinstance(count, str)]),
        ),
        bold=True,
    )
    if checked.columns:
        say("\n".join([_("Columns:"), *map(note_line, role_lines(checked.columns))]))
    _print_splits(checked.splits)
    if not checked.errors:
        _print_shares(_("Domains"), checked.spread.domains)
        _print_shares(_("Categories"), checked.spread.categories, _.message)
        for advice in checked.spread.advice:
            say(f"  {_.message(advice)}")
    _print_health(checked.health)
    if checked.deep:
        _print_deep(checked.deep)


def _print_splits(splits: Sequence[RuleSplit], shown: int = 30) -> None:
    if splits:
        say(_("Rules, as they were split:"))
    for split in splits[:shown]:
        say(f"  {_.message(split.place)} ({split.id})")
        for side, rules in ((_("must:"), split.must_include), (_("must not:"), split.must_not_include)):
            for rule in rules:
                say(f"    {padded(side, 9)} {excerpt(rule, 200)}")
    if len(splits) > shown:
        say(
            "  "
            + _(
                "And {more_cells}, which --json lists.",
                more_cells=_.counted(len(splits) - shown, "more cell"),
            )
        )


def _print_health(health: CaseHealth) -> None:
    groups = [
        (_("Solved"), health.solved, _("Every model passes. Add harder cases beside them.")),
        (_("Suspect"), health.suspect, _("No model has passed. Read the answers, or try --deep.")),
        (
            _("Flaky"),
            health.flaky,
            _("Both passed and failed with nothing changed. Sharpen the rules, or use --repeat."),
        ),
    ]
    if any(ids for _other, ids, _ in groups):
        say(
            "\n"
            + _(
                "From {runs} of {models}:",
                runs=_.counted(health.runs, "run"),
                models=_.counted(health.models, "model"),
            ),
            bold=True,
        )
    for title, ids, advice in groups:
        if ids:
            say(f"  {title} ({len(ids):,}): {_listed(ids)}\n    {advice}")


def _print_deep(deep: DeepCheck) -> None:
    how = _("judged by {judges}", judges=", ".join(deep.judges)) if deep.judges else _("with no judge")
    if deep.judge_cost_usd:
        how = _("{how} for {cost}", how=how, cost=dollars(deep.judge_cost_usd))
    counts = {"sound": len(deep.sound), "broken": len(deep.broken), "untried": len(deep.not_tried)}
    say(
        "\n"
        + _(
            "Deep check, {how}: {sound:,} sound, {broken:,} broken, {untried:,} not tried.", how=how, **counts
        ),
        bold=True,
    )
    _print_submissions(deep.submissions)
    if deep.broken:
        say("  " + _("Broken ({count:,}): {listed}", count=len(deep.broken), listed=_listed(deep.broken)))
    by_reason: dict[str, list[str]] = {}
    for each in deep.not_tried:
        by_reason.setdefault(each.reason, []).append(each.id)
    for reason, ids in by_reason.items():
        say("  " + _("Not tried ({count:,}): {ids}", count=len(ids), ids=_listed(ids)))
        say(f"    {_.message(reason)}")


def _print_submissions(submissions: Sequence[SubmissionVerdict]) -> None:
    width = min(60, max((len(each.submission) for each in submissions), default=0))
    for case_id, of_case in groupby(submissions, lambda each: each.id):
        say(f"  {case_id}")
        for each in of_case:
            differs = each.agrees is False
            notes = [
                each.verdict or "",
                "" if each.score is None else _("{score:g} of 100", score=each.score),
                _("against its folder") if differs else "",
            ]
            found = _.listed([note for note in notes if note]) if each.verdict else _("not run")
            say(
                f"    {each.submission:{width}}  {found}",
                fg="yellow" if differs or not each.verdict else None,
            )


def _listed(ids: Sequence[str], shown: int = 20) -> str:
    first = ", ".join(ids[:shown])
    return (
        _("{ids} and {count:,} more, which --json lists", ids=first, count=len(ids) - shown)
        if len(ids) > shown
        else first
    )


def _print_shares(title: str, shares: Sequence[Share], named: Callable[[str], str] = str) -> None:
    if any(share.name and share.cases for share in shares):
        listed = excerpt(_.listed([_share(share, named) for share in shares]), 600)
        say(_("{heading}: {listed}", heading=title, listed=listed))


def _share(share: Share, named: Callable[[str], str]) -> str:
    size = f"{named(share.name) if share.name else _('none')} {share.cases:,}"
    if share.target is None:
        return f"{size} ({share.share:.0%})"
    return _("{size} ({share:.0%}, target {target:.0%})", size=size, share=share.share, target=share.target)
