"""`check`: every problem in the bank, by tab and cell."""

from collections.abc import Mapping

from msgspec import Struct

from casebook.bank.soundness import inspect_bank
from casebook.bank.spread import Spread, spread
from casebook.settings import Names, names
from casebook.workspace.home import Home


class Checked(Struct):
    bank: str
    cases: int
    disabled: int
    drafts: int
    errors: list[str]
    warnings: list[str]
    spread: Spread


def check(home: Home, *, tab: Names | None = None, map: Mapping[str, str] | None = None) -> Checked:
    """List the bank's errors and warnings, and its spread. No model is called."""
    bank = home.read_bank(names(tab), map)
    enabled = sum(case.enabled for case in bank.cases)
    return Checked(
        bank=bank.name,
        cases=enabled,
        disabled=len(bank.cases) - enabled,
        drafts=len(bank.drafts),
        errors=bank.errors,
        warnings=bank.warnings + inspect_bank(bank, home.root),
        spread=spread(bank.cases, home.settings.targets),
    )
