"""What every command starts with."""

from typing import TYPE_CHECKING

from casebook.cli.render.terminal import warn

if TYPE_CHECKING:
    from casebook.workspace import Workspace


def workspace(bank: str | None) -> "Workspace":
    """Imported here, so that `--help` is instant."""
    from casebook.workspace import Workspace

    return Workspace(bank, on_warning=warn)
