"""Opening the apps of one command. A stored run brings its own table, so all is checked here afresh."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from casebook.context import Context
from casebook.models.pool import ModelPool

if TYPE_CHECKING:
    from casebook.targets.apps.app import App


class OpenApps:
    """Runs of one app share it, and so share a function's processes."""

    def __init__(self, context: Context, pool: ModelPool, allow_unconfined: bool) -> None:
        self._context, self._pool, self._allow_unconfined = context, pool, allow_unconfined
        self._opened: list[tuple[str, Mapping[str, Any], App]] = []

    def open(self, name: str, stored: Mapping[str, Any]) -> "App":
        """Starts nothing. Raises `CasebookError` if the app may not run, or cannot."""
        from casebook.targets.apps.app import App, refuse_cap
        from casebook.targets.apps.consent import require_consent
        from casebook.targets.apps.table import check_table

        for known, table, app in self._opened:
            if (known, table) == (name, stored):
                return app
        refuse_cap(name, self._pool.resources.cost_cap.cap)
        app = App(name, check_table(name, stored), self._context.root, self._pool)
        if app.table.runs_here and (
            warning := require_consent(self._context.root, name, stored, given=self._allow_unconfined)
        ):
            self._context.notify(warning)
        self._opened.append((name, stored, app))
        return app
