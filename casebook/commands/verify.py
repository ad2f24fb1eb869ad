"""`verify`: is history as it was written?"""

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.exit_codes import DONE, GATE_FAILED, CommandResult
from casebook.history.frozen import changes_in_frozen
from casebook.history.score_tab_format import TabSignature, score_tabs
from casebook.history.verification import find_changes


class VerifyResult(CommandResult):
    ok: bool
    runs: int
    changes: list[str]

    @property
    def exit_code(self) -> int:
        return DONE if self.ok else GATE_FAILED


def verify(context: Context) -> VerifyResult:
    """Check every log against its own digests, the ledger and the score tabs."""
    if not context.history.numbers():
        context.require_bank()
    tabs: list[tuple[str, TabSignature]] = []
    for location in context.score_workbooks():
        workbook = context.spreadsheet(location)
        try:
            tabs += [
                (f"{workbook.name}, tab {tab.name},", signature)
                for tab, signature in score_tabs(workbook.tabs())
            ]
        except CasebookError as error:
            context.notify(f"Its score tabs were not checked: {error}")
    changes = find_changes(context.history, tabs, context.casefile) + changes_in_frozen(context.history)
    numbers = context.history.numbers()
    run_ids = {header.id for header in context.history.headers()}
    for place, signature in tabs:
        if signature.run_id not in run_ids and not changes:
            context.notify(
                f"{place} shows a run that is not in this history. It is another bank's, or was removed."
            )
    return VerifyResult(not changes, len(numbers), changes)
