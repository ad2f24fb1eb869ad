"""The columns that runs from release 0.1.0 kept from the model, as that release promised it always would."""

from functools import cached_property

from casebook.bank.headers import squeezed
from casebook.errors import CasebookError
from casebook.history.store import History


class FormerNotes:
    """Such a run is known by its header, which lists no columns."""

    def __init__(self, history: History) -> None:
        self._history = history

    def holds(self, header: str | None) -> bool:
        """None asks about a column whose cells no run could have recorded."""
        names = self._names
        return names is None or (squeezed(header) in names if header is not None else bool(self._numbers))

    @cached_property
    def _numbers(self) -> dict[int, bool]:
        """Whether each took every case."""
        headers = (summary.header for summary in self._history.summaries())
        return {each.number: not each.selection for each in headers if each.columns is None}

    @cached_property
    def _names(self) -> set[str] | None:
        """None where any column may have been one, as no run shows every row."""
        if self._numbers and not any(self._numbers.values()):
            return None
        try:
            runs = map(self._history.load, self._numbers)
            names = {name for run in runs for each in run.cases.values() for name in each.case.metadata}
        except CasebookError:
            return None
        return set(map(squeezed, names))
