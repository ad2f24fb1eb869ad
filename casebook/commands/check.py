"""`check`: every problem in the bank, by tab and cell."""

from msgspec import field

from casebook.analysis.marked_verdicts import apply_marks
from casebook.audit.case_health import CaseHealth, health_of
from casebook.audit.deep_check.result import DeepCheck
from casebook.audit.problem_flaws import flaws_in_problems
from casebook.bank.bank import Bank, Column, RuleSplit
from casebook.bank.coverage import Coverage, coverage_of
from casebook.bank.lint import lint_bank
from casebook.bank.repeats import doubts_together
from casebook.bank.roles import columns_of
from casebook.commands.columns import remember
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.exit_codes import BAD_INPUT, DONE, INCOMPLETE, CommandResult
from casebook.options import RememberOptions, RunOptions, flag, options_of
from casebook.planning.apps import check_apps


class CheckResult(CommandResult):
    bank: str
    cases: int
    disabled: int
    drafts: int
    errors: list[str]
    warnings: list[str]
    spread: Coverage
    health: CaseHealth
    deep: DeepCheck | None = None
    columns: list[Column] = field(default_factory=list)
    splits: list[RuleSplit] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        if self.errors:
            return BAD_INPUT
        return (
            INCOMPLETE if self.deep and any(each.cause == "fault" for each in self.deep.not_tried) else DONE
        )


def check(context: Context, flags: RunOptions, *, deep: bool) -> CheckResult:
    if not deep and (astray := flags.keys() - options_of(RememberOptions).keys()):
        raise CasebookError(f"{flag(min(astray))} serves only a deep check. Add --deep.")
    if flags.get("remember"):
        remember(context, flags)
    bank = context.read_bank(flags)
    of_apps = check_apps(context, bank)  # only warnings, as an app may serve another bank
    enabled = [case for case in bank.cases if case.enabled]
    checked = CheckResult(
        bank=bank.name,
        cases=len(enabled),
        disabled=len(bank.cases) - len(enabled),
        drafts=len(bank.drafts),
        errors=list(bank.errors),
        warnings=doubts_together(bank.warnings) + lint_bank(bank, context.root) + of_apps,
        spread=coverage_of(bank.cases, context.settings.targets),
        health=CaseHealth(),
        columns=columns_of(bank),
        splits=bank.splits,
    )
    for case, note in flaws_in_problems(context.root, enabled):
        (checked.errors if note.kind == "error" else checked.warnings).append(f"{bank.at(case)}: {note.text}")
    try:
        checked.health = health_of(enabled, apply_marks(context.history.summaries(), context.history.marks()))
    except CasebookError as error:
        checked.warnings.append(f"History was not read. {error}")
    if deep and bank.errors:
        checked.warnings.append("No case was tried. Mend the errors first.")
    elif deep:
        _add_deep(checked, context, bank, flags)
    return checked


def _add_deep(checked: CheckResult, context: Context, bank: Bank, flags: RunOptions) -> None:
    from casebook.commands.check_deep import check_deeply

    checked.deep, notes = check_deeply(context, bank, flags)
    for case in bank.cases:
        at, found = bank.at(case), notes.get(case.id, ())
        checked.errors += [f"{at}: {note.text}" for note in found if note.kind == "error"]
        checked.warnings += [f"{at}: {note.text}" for note in found if note.kind in ("warning", "not_run")]
