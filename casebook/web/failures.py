"""Whatever stops a request or a run, in words for the page."""

import logging

from pydantic import ValidationError

from casebook.errors import CasebookError, Fault, Unwritable


def problems_of(error: Exception) -> list[str]:
    if isinstance(error, CasebookError):
        return list(error.problems)
    if isinstance(error, Fault | Unwritable):
        return [str(error)]
    if isinstance(error, ValidationError):
        # pydantic's own text quotes the value, which may be a key.
        return [
            f"{'.'.join(map(str, each['loc'])) or 'The request'}: {each['msg']}." for each in error.errors()
        ]
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return [
            f"{place}{error.strerror or error}. Check the path, its permissions and the disk's free space."
        ]
    logging.getLogger("casebook").error("The web app failed.", exc_info=error)
    return [f"casebook itself failed: {error!r}. Please report it."]
