"""Lark's error codes: which may pass, and the fix for each of the others."""

import re

from casebook.sheets.lark.access import SET_UP_PAGE
from casebook.text import excerpt, printable

# A 902xx code is from the second version of the Sheets API, and its twin 13102xx from the third.
TOO_LARGE_TO_READ = 90221
STALE_TOKEN = {99991661, 99991663, 99991668, 99991671, 99991677}
_TOO_OFTEN = {90217, 1310217, 1254290, 99991400}
_TRY_LATER = {1310235, 1310242, 1254607, 1255040, 96402, *range(95201, 95210)}
_NOT_SHARED = {90213, 1310213, 91403, 131006, 1069902}
_NOT_FOUND = {90214, 1310214, 1310249, 91402, 131005, 1254003, 1254040}
_PROTECTED = {90218, 1310218}
_TOO_LARGE = {90219, 90222, 90226, 90227, 1310226}
_NO_SCOPE = {99991672, 99991676, 99991679}
_APP_IS_OFF = {99991662, 99991673}
_NO_ROLE = 1254302
_SCOPES = re.compile(r"\[([\w:., ]+)\]", re.A)


class Refusal(Exception):
    """What Lark answered to a request that it did not carry out, or may not have."""

    def __init__(self, status: int, code: int | None, said: str, wait: str | None) -> None:
        self.status, self.code, self.said, self.wait = status, code, said, wait

    @property
    def is_too_often(self) -> bool:
        return self.status == 429 or self.code in _TOO_OFTEN

    @property
    def is_busy(self) -> bool:
        return self.is_too_often or self.status >= 500 or self.status == 408 or self.code in _TRY_LATER


def explain(refusal: Refusal, name: str, app: str, writing: bool) -> str:
    code = refusal.code
    if refusal.is_too_often:
        return f"{name} is still over Lark's limit on requests. Wait a minute and try again."
    if refusal.is_busy:
        return f"{name} cannot be reached, since Lark keeps failing (HTTP {refusal.status}). Try again later."
    if code in _NO_SCOPE:
        scopes = found[1] if (found := _SCOPES.search(refusal.said)) else SET_UP_PAGE
        return (
            f"{name}: the app {app} lacks a scope. In Lark's developer console, under Permissions & Scopes, "
            f"add one of these, then publish a new version of the app: {scopes}"
        )
    if code in _APP_IS_OFF:
        return f"{name}: the app {app} is disabled or not published. Publish it, as {SET_UP_PAGE} shows."
    if code == _NO_ROLE:
        return no_role(name, app)
    if code in _NOT_SHARED or refusal.status == 403:
        if writing:
            return (
                f"{name} can be read but not changed by the app {app}. Let it edit, under ··· > More > "
                "Add Applications, or send scores to a workbook with --scores."
            )
        return (
            f"{name} is not shared with the app {app}. Open it, choose ··· > More > Add Applications "
            "(添加文档应用), and let the app edit."
        )
    if code in _NOT_FOUND:
        return f"{name} was not found. Check that the link is whole, and that the sheet is not in the bin."
    if code in _PROTECTED:
        return f"{name} is protected. Ask its owner to lift the protection from the tab or its cells."
    if code in _TOO_LARGE or refusal.status == 413:
        return (
            f"{name}: Lark finds the change too large (code {code}). Add fewer rows at a time, delete empty "
            "rows and columns, or send scores to a workbook with --scores."
        )
    said = printable(excerpt(refusal.said, 300))
    return (
        f"{name}: Lark refused a request (HTTP {refusal.status}, code {code}: {said}). Run the command again."
    )


def no_role(name: str, app: str) -> str:
    return (
        f"{name} has advanced permissions, and shows the app {app} no rows. Open it, choose ··· > More > "
        "Add Applications (添加文档应用), and let the app manage it. If a table is truly empty, name the "
        "others with --tab."
    )
