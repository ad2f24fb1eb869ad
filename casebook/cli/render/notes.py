"""What a command tells the user on its way that is no warning, such as the columns' roles."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from casebook.cli.render.terminal import say


@contextmanager
def notes_shown(as_json: bool) -> Iterator[None]:
    class Shown(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage(), err=as_json)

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
