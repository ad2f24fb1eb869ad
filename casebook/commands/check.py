"""`check`: every problem in the bank, by tab and cell."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from casebook.analysis.marked_verdicts import apply_marks
from casebook.audit.case_health import CaseHealth, health_of
from casebook.audit.deep_check.result import DeepCheck
from casebook.bank.bank import Bank
from casebook.bank.coverage import Coverage, coverage_of
from casebook.bank.lint import lint_bank
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.settings import Names, RunOptions, check_options, names


class CheckResult(Struct):
    bank: str
    cases: int
    disabled: int
    drafts: int
    errors: list[str]
    warnings: list[str]
    spread: Coverage
    health: CaseHealth
    deep: DeepCheck | None = None

    @property
    def exit_code(self) -> int:
        if self.errors:
            return 2
        return 3 if self.deep and any(each.cause == "fault" for each in self.deep.not_tried) else 0


def check(
    context: Context,
    /,
    *,
    tab: Names | None = None,
    map: Mapping[str, str] | None = None,
    deep: bool = False,
    **options: Any,
) -> CheckResult:
    """List the bank's errors and warnings, its spread, and what history says of its cases.

    `deep` also tries each case's known answers, with `run`'s options for judges, the sandbox, bounds and
    selection. No model is called, except a judge that `deep` is given.
    """
    flags = check_options(options)
    if flags and not deep:
        raise CasebookError(f"--{min(flags).replace('_', '-')} serves only a deep check. Add --deep.")
    bank = context.read_bank(names(tab), map)
    enabled = [case for case in bank.cases if case.enabled]
    checked = CheckResult(
        bank=bank.name,
        cases=len(enabled),
        disabled=len(bank.cases) - len(enabled),
        drafts=len(bank.drafts),
        errors=list(bank.errors),
        warnings=bank.warnings + lint_bank(bank, context.root),
        spread=coverage_of(bank.cases, context.settings.targets),
        health=CaseHealth(),
    )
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
        checked.warnings += [f"{at}: {note.text}" for note in found if note.kind == "warning"]
