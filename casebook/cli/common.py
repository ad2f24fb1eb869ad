"""What every command starts with."""

from typing import TYPE_CHECKING

from casebook.cli.render.terminal import name_bank, warn

if TYPE_CHECKING:
    from casebook.workspace import Workspace


def workspace(bank: str | None) -> "Workspace":
    """Imported here, so that `--help` is instant."""
    from casebook.workspace import Workspace

    name_bank(bank)
    return Workspace(bank, on_warning=warn)
