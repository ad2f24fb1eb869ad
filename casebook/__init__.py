"""Keep a private LLM benchmark in a spreadsheet. `Workspace` has a method for each command."""

from importlib import import_module
from typing import TYPE_CHECKING

from casebook.version import __version__

if TYPE_CHECKING:
    from casebook.errors import CasebookError
    from casebook.progress import Progress
    from casebook.reports.results import CaseResult, Comparison, Report, RunReport
    from casebook.workspace import Workspace

__all__ = [
    "CaseResult",
    "CasebookError",
    "Comparison",
    "Progress",
    "Report",
    "RunReport",
    "Workspace",
    "__version__",
]

_HOMES = {
    "Progress": "casebook.progress",
    "CasebookError": "casebook.errors",
    "Workspace": "casebook.workspace",
}


def __getattr__(name: str) -> object:
    """Names load on first use, so that the command starts fast."""
    if name not in __all__:
        raise AttributeError(f"module 'casebook' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "casebook.reports.results")), name)
