"""An app that is a program. It is started afresh for each question."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from casebook.errors import CasebookError
from casebook.files import decode
from casebook.models.failures import Failure, Kind
from casebook.targets.apps.exchange import AppReply, Query, Received, as_text
from casebook.targets.apps.paths import PathReader
from casebook.targets.apps.processes import LARGEST_OUTPUT, started, too_much
from casebook.targets.apps.table import AppTable
from casebook.targets.apps.template import ENV, fill, fill_text, lookup_for


class CommandApp:
    def __init__(self, name: str, table: AppTable, environment: Mapping[str, str], root: Path) -> None:
        self._table, self._environment = table, environment
        self._command = find_command(name, table, environment, root)
        self._reader = PathReader(table)

    async def fetch(self, query: Query) -> Received:
        if self._table.body is not None:
            given = fill(self._table.payload, lookup_for(query, self._environment))
        else:
            given = query.question if query.is_lone_text else query.listed
        output = bytearray()
        async with started(self._command) as running:
            running.stdin.write(as_text(given).encode())
            running.stdin.close()
            while chunk := await running.stdout.read(2**16):
                output += chunk
                if len(output) > LARGEST_OUTPUT:
                    raise too_much()
            if code := await running.process.wait():
                why = running.last_words() or output.decode(errors="replace")
                raise Failure(Kind.BROKEN, f"it exited with code {code}", why)
        return Received(decode(bytes(output), "Its output").replace("\r\n", "\n"))

    def read(self, received: Received) -> AppReply:
        return self._reader.read(received)


def find_command(name: str, table: AppTable, environment: Mapping[str, str], root: Path) -> list[str]:
    """It starts in an empty folder, so a word that names a file of the workspace becomes its whole path."""
    written = table.command or []
    program, *arguments = (
        fill_text(word, lambda each: environment[each.removeprefix(ENV)]) for word in written
    )
    on_path = None if os.path.dirname(program) else shutil.which(program)
    found = on_path or shutil.which(os.path.join(root, os.path.expanduser(program)))
    if not found:
        raise CasebookError(
            f"The app {name} needs the program {written[0]}, which is neither on the PATH nor an executable "
            f"file of {root}. Install it, or for a script name what runs it first, as in "
            '["python", "app.py"].'
        )
    return [os.path.abspath(found), *(_anchored(word, root) for word in arguments)]


def _anchored(word: str, root: Path) -> str:
    path = os.path.join(root, word)
    # A bare word may be a subcommand or a model's name that a folder happens to share.
    return path if os.path.isfile(path) or ("/" in word and os.path.isdir(path)) else word
