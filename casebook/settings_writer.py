"""Changing casebook.toml, with its comments and its layout kept."""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from casebook.errors import CasebookError
from casebook.files import read_toml, replacing
from casebook.settings import FILE_NAME

Table = MutableMapping[str, Any]


@contextmanager
def editing_settings(root: Path) -> Iterator[Table]:
    """The workspace's casebook.toml, to change in place. It is saved, or made, if the block ends well."""
    path = root / FILE_NAME
    before = ""
    if path.is_file():
        read_toml(path)  # for its plain words about a mistake
        before = path.read_bytes().decode("utf-8-sig", "surrogateescape")
    try:
        document = tomlkit.parse(before)
        yield document
        after = tomlkit.dumps(document)
        if "\r\n" in before:
            after = after.replace("\r\n", "\n").replace("\n", "\r\n")
        if after != before:
            with replacing(path) as stream:
                stream.write(after.encode())
    except (TOMLKitError, UnicodeError) as error:
        raise CasebookError(f"{path} was left as it is: {error}. Save it as UTF-8 TOML.") from error
    except OSError as error:
        raise CasebookError(f"{path} cannot be written: {error.strerror}.") from error


def table_at(document: Table, *names: str) -> Table:
    """The table `[a.b]`, which is added if it is not there."""
    table = document
    for depth, name in enumerate(names, 1):
        if name not in table:
            inline = isinstance(table, tomlkit.items.InlineTable)
            table[name] = tomlkit.inline_table() if inline else tomlkit.table(depth < len(names))
        table = table[name]
    return table
