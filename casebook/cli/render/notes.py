"""What a command tells the user on its way that is no warning, such as the columns' roles."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from casebook.cli.render.terminal import _, padded, say

_ROLE = re.compile(r"( +)(Sent to the model|[A-Z][a-z ]+(?=:  )): +(?=\S)")


def note_line(line: str) -> str:
    """After a role's name come the bank's own headers."""
    if _.language == "en" or not (role := _ROLE.match(line)):
        return _.message(line)
    return role[1] + padded(_.message(role[2]) + "：", 14) + line[role.end() :]


@contextmanager
def notes_shown(as_json: bool) -> Iterator[None]:
    class Shown(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say("\n".join(map(note_line, record.getMessage().split("\n"))), err=as_json)

    logger, handler = logging.getLogger("casebook.notes"), Shown()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
        logger.propagate = True
