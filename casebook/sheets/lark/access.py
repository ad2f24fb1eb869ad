"""Who casebook is to Lark. Only the environment says, so that no workspace can send the secret elsewhere."""

import os
import re

from msgspec import Struct

from casebook.errors import CasebookError
from casebook.text import printable

SET_UP_PAGE = "docs/lark.md"
_LOOPBACK = re.compile(r"http://127\.0\.0\.1:\d{1,5}", re.A)


class LarkApp(Struct, frozen=True):
    id: str
    secret: str

    def __repr__(self) -> str:
        return f"LarkApp({self.id!r})"


def lark_app() -> LarkApp:
    app_id = os.environ.get("CASEBOOK_LARK_APP_ID", "").strip()
    secret = os.environ.get("CASEBOOK_LARK_APP_SECRET", "").strip()
    if not (app_id and secret):
        raise CasebookError(
            "A Lark or Feishu link needs an app of your own. Set CASEBOOK_LARK_APP_ID and "
            f"CASEBOOK_LARK_APP_SECRET, as {SET_UP_PAGE} shows. Or download the table as .xlsx, and give "
            "casebook that file."
        )
    # The id is shown in messages, so a secret that was put in its place must stop here.
    if not re.fullmatch(r"cli_\w+", app_id, re.A):
        raise CasebookError(
            "CASEBOOK_LARK_APP_ID is not an app's id, which starts with cli_. Copy it from Credentials & "
            "Basic Info in Lark's developer console."
        )
    return LarkApp(app_id, secret)


def stand_in_address() -> str | None:
    """A server on this machine that tests put in Lark's place."""
    address = os.environ.get("CASEBOOK_LARK_ENDPOINT", "").rstrip("/")
    if address and not _LOOPBACK.fullmatch(address):
        raise CasebookError(
            "CASEBOOK_LARK_ENDPOINT may only be http://127.0.0.1:PORT, since the app's secret is sent "
            "there. Unset it. For a proxy, set HTTPS_PROXY."
        )
    return address or None


def check_access() -> tuple[bool, str]:
    """Whether casebook has what it needs to open a Lark link, and a line that says how or why not."""
    try:
        stand_in_address()
        app = lark_app()
    except CasebookError as error:
        return False, str(error)
    return True, f"App {printable(app.id)}. Add it to each sheet, under ··· > More > Add Applications."
