"""Who casebook is to Google, and which spreadsheet a link names. Nothing here uses the network."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote

import msgspec
from msgspec import Meta, Struct

from casebook.errors import CasebookError
from casebook.files import read_text
from casebook.text import digest, excerpt

SET_UP_PAGE = "docs/google-sheets.md"
_TAB = re.compile(r"[#?&]gid=(\d{1,10})\b", re.A)
_LARGEST_KEY_FILE = 2**20
_IMPERSONATED = re.compile(r"/serviceAccounts/([^/:]+):generateAccessToken")
_KEYLESS: dict[str, Literal["gcloud", "workload identity"]] = {
    "authorized_user": "gcloud",
    "external_account_authorized_user": "gcloud",
    "impersonated_service_account": "gcloud",
    "external_account": "workload identity",
}


class GoogleAccess(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Credentials for Google Sheets. With no file named, only public sheets can be read."""

    service_account: Annotated[str | None, Meta(description="The path of its key file.")] = None
    client_secret: Annotated[str | None, Meta(description="An OAuth client's file, to sign in with.")] = None
    endpoint: Annotated[str | None, Meta(description="A gateway that stands in for Google's hosts.")] = None


class CredentialsFile(Struct, frozen=True):
    """A credentials file that has been read and checked."""

    kind: Literal["service account", "browser", "gcloud", "workload identity"]
    path: Path
    content: dict[str, Any]

    @property
    def address(self) -> str | None:
        """What a sheet must be shared with."""
        if self.kind == "service account":
            return str(self.content["client_email"])
        acting_as = _IMPERSONATED.search(str(self.content.get("service_account_impersonation_url")))
        return unquote(acting_as[1]) if acting_as else None

    @property
    def is_keyless(self) -> bool:
        """Such a file is often there for other programs, and may have no access to spreadsheets."""
        return self.kind in ("gcloud", "workload identity")

    @property
    def saved_sign_in(self) -> Path:
        """Outside the workspace, so that it is never committed or sent along with a bank."""
        home = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or Path.home() / ".config"
        return Path(home) / "casebook" / f"google-{digest(self.content['installed']['client_id'])}.json"


def linked_tab_id(url: str) -> int | None:
    """The `gid` of a link. Where it has two, the one after `#` is the tab on show."""
    found = _TAB.findall(url)
    return int(found[-1]) if found else None


def endpoint_of(access: GoogleAccess) -> str | None:
    endpoint = access.endpoint or os.environ.get("CASEBOOK_GOOGLE_ENDPOINT")
    if endpoint and not endpoint.startswith(("http://", "https://")):
        raise CasebookError(f'The Google endpoint is "{excerpt(endpoint)}". Start it with https://.')
    return endpoint.rstrip("/") if endpoint else None


def identity_of(access: GoogleAccess) -> CredentialsFile | None:
    """The first credentials that are named: casebook.toml's, then the environment's."""
    for path, read in (
        (access.service_account, _service_account),
        (access.client_secret, _browser_client),
        (os.environ.get("CASEBOOK_GOOGLE_SERVICE_ACCOUNT"), _service_account),
        (os.environ.get("CASEBOOK_GOOGLE_CLIENT_SECRET"), _browser_client),
        (os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"), _application_default),
    ):
        if path:
            return read(Path(path).expanduser())
    return None


def check_access(access: GoogleAccess) -> tuple[bool, str]:
    """Whether casebook has what it needs to write to a Google sheet, and a line that says how or why not."""
    try:
        endpoint_of(access)
        identity = identity_of(access)
    except CasebookError as error:
        return False, str(error)
    if identity is None:
        return False, (
            "No credentials, so only public sheets can be read. To write score tabs, set service_account "
            f"or client_secret under [google] in casebook.toml, as {SET_UP_PAGE} shows."
        )
    if identity.address:
        return True, f"Service account. Share each sheet with {identity.address} as an Editor."
    if identity.is_keyless:
        return True, f"Signs in through {identity.kind}, with {identity.path}. Make that account an Editor."
    if identity.saved_sign_in.is_file():
        return True, f"Signed in with a browser. To sign out, delete {identity.saved_sign_in}."
    return True, "A browser will open to sign in when a sheet is first used."


def _application_default(path: Path) -> CredentialsFile:
    """Only the environment may name these: one can have a program run, or a file sent to a server."""
    content = _json_object(path)
    kind = _KEYLESS.get(str(content.get("type")))
    return CredentialsFile(kind, path, content) if kind else _service_account(path)


def _service_account(path: Path) -> CredentialsFile:
    content = _json_object(path)
    if "installed" in content:
        raise CasebookError(
            f"{path} is for signing in with a browser, not a service account's key. "
            "Name it as client_secret under [google] in casebook.toml."
        )
    if str(content.get("type")) in _KEYLESS:
        raise CasebookError(
            f"{path} is from gcloud or a workload identity, and is no service account's key. Name it in the "
            f"environment variable GOOGLE_APPLICATION_CREDENTIALS, as {SET_UP_PAGE} shows."
        )
    if not _has_text(content, "client_email", "private_key", "token_uri"):
        raise CasebookError(
            f"{path} is not a service account's key. Download one in JSON, as {SET_UP_PAGE} shows."
        )
    return CredentialsFile("service account", path, content)


def _browser_client(path: Path) -> CredentialsFile:
    content = _json_object(path)
    if content.get("type") == "service_account":
        raise CasebookError(
            f"{path} is a service account's key. Name it as service_account under [google] in casebook.toml."
        )
    if not _has_text(content.get("installed"), "client_id", "client_secret", "auth_uri", "token_uri"):
        raise CasebookError(
            f"{path} is not the file of an OAuth client of the type Desktop app. "
            f"Make one and download it, as {SET_UP_PAGE} shows."
        )
    return CredentialsFile("browser", path, content)


def _json_object(path: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(read_text(path, _LARGEST_KEY_FILE), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        # The decoder's message is left out, since it could quote a secret.
        raise CasebookError(
            f"{path} is not a JSON file of Google credentials. Download it again, as {SET_UP_PAGE} shows."
        ) from None


def _has_text(content: object, *fields: str) -> bool:
    return isinstance(content, dict) and all(
        isinstance(content.get(field), str) and content[field] for field in fields
    )
