"""A run or a resume in a thread of its own, so that it goes on when the page is closed."""

import threading
from collections.abc import Callable
from typing import Literal

from casebook import Progress, Report
from casebook.web.failures import problems_of

Phase = Literal["running", "stopping", "stopped", "finished", "incomplete", "failed"]


class Job:
    def __init__(self, work: Callable[["Job"], Report]) -> None:
        self.cancel = threading.Event()
        self.progress = Progress()
        self.warnings: list[str] = []
        self.errors: list[str] = []
        self._ended: Phase | None = None
        self._thread = threading.Thread(target=self._carry_out, args=(work,), name="casebook run")
        self._thread.start()

    @property
    def phase(self) -> Phase:
        return self._ended or ("stopping" if self.cancel.is_set() else "running")

    @property
    def active(self) -> bool:
        return self._ended is None

    def show(self, progress: Progress) -> None:
        self.progress = progress

    def stop_and_wait(self) -> None:
        self.cancel.set()
        self._thread.join()

    def _carry_out(self, work: Callable[["Job"], Report]) -> None:
        try:
            report = work(self)
        except Exception as error:
            self.errors, self._ended = problems_of(error), "failed"
            return
        self.warnings += [warning for run in report.runs for warning in (*run.warnings, *run.gate_failures)]
        if report.cancelled:
            self._ended = "stopped"
            return
        faults = (result.fault for run in report.runs for result in run.results if result.fault)
        self.errors = list(dict.fromkeys(faults))[:5]
        unfinished = any(run.ungraded or run.tab_pending for run in report.runs)
        self._ended = "incomplete" if unfinished else "finished"
