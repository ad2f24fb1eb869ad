"""The Python API: one method for each command, with the command's flags as keyword arguments."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from casebook.commands import calibrate as calibrating
from casebook.commands import capture as growing
from casebook.commands import check as checking
from casebook.commands import compare as comparing
from casebook.commands import doctor, royale
from casebook.commands import export as exporting
from casebook.commands import freeze as freezing
from casebook.commands import history as reading
from casebook.commands import init as starting
from casebook.commands import leaderboard as ranking
from casebook.commands import report_html as dashboard
from casebook.commands import run as running
from casebook.commands import sync as syncing
from casebook.commands import triage as triaging
from casebook.context import Context, Location

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _method(
    function: Callable[Concatenate[Context, Arguments], Result],
) -> Callable[Concatenate["Workspace", Arguments], Result]:
    @wraps(function)
    def method(self: "Workspace", /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        # A fresh start each time, as the command has: the bank and the settings may have been edited.
        return function(Context(self._bank, notify=self._on_warning), *arguments, **keywords)

    return method


class Workspace:
    """A bank and its history. `bank` is a file, a Google Sheets link or a workspace's folder.

    Bad input raises `CasebookError`. Warnings go to `on_warning`, or else to the logger `casebook`.
    """

    def __init__(
        self, bank: Location | None = None, *, on_warning: Callable[[str], None] | None = None
    ) -> None:
        self._bank = bank
        self._on_warning = on_warning

    init = staticmethod(starting.init)
    doctor = _method(doctor.doctor)
    check = _method(checking.check)
    sync = _method(syncing.sync)
    ids_to_write = _method(growing.ids_to_write)
    freeze = _method(freezing.freeze)
    frozen_versions = _method(freezing.frozen_versions)
    capture = _method(growing.capture)
    import_cases = _method(growing.import_cases)
    generate = _method(growing.generate)
    run = _method(running.run)
    dry_run = _method(running.dry_run)
    resume = _method(running.resume)
    regrade = _method(running.regrade)
    royale = _method(royale.royale)
    report = _method(reading.report)
    dashboard = _method(dashboard.dashboard)
    compare = _method(comparing.compare)
    history = _method(reading.history)
    leaderboard = _method(ranking.leaderboard)
    triage = _method(triaging.triage)
    calibrate = _method(calibrating.calibrate)
    export = _method(exporting.export)
    verify = _method(reading.verify)
