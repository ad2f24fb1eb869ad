"""The Python API: one method for each command, with the command's flags as keyword arguments."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from casebook.workspace import (
    checking,
    comparing,
    doctor,
    exporting,
    growing,
    reading,
    running,
    starting,
    syncing,
    triaging,
)
from casebook.workspace.home import Home, Location

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _method(
    function: Callable[Concatenate[Home, Arguments], Result],
) -> Callable[Concatenate["Workspace", Arguments], Result]:
    @wraps(function)
    def method(self: "Workspace", /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        # A fresh start each time, as the command has: the bank and the settings may have been edited.
        return function(Home(self._bank, notify=self._on_warning), *arguments, **keywords)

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
    capture = _method(growing.capture)
    import_cases = _method(growing.import_cases)
    generate = _method(growing.generate)
    run = _method(running.run)
    dry_run = _method(running.dry_run)
    resume = _method(running.resume)
    regrade = _method(running.regrade)
    report = _method(reading.report)
    compare = _method(comparing.compare)
    history = _method(reading.history)
    triage = _method(triaging.triage)
    export = _method(exporting.export)
    verify = _method(reading.verify)
