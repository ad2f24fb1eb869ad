"""What a command exits with."""

from msgspec import Struct

DONE = 0
GATE_FAILED = 1  # or `verify` found a change
BAD_INPUT = 2  # and nothing was recorded
INCOMPLETE = 3  # the same command, or `resume`, finishes it
INTERRUPTED = 130


class CommandResult(Struct):
    """What a method of `Workspace` returns. Its fields are the keys of the command's `--json`."""

    @property
    def exit_code(self) -> int:
        """What the command exits with."""
        return DONE
