"""Credentials for Google: a service account's, a person's, or a workload identity's."""

import json
import os
import sys
from contextlib import redirect_stdout, suppress
from importlib import import_module
from typing import Any

from casebook.errors import CasebookError
from casebook.files import replacing
from casebook.sheets.google.access import SET_UP_PAGE, CredentialsFile
from casebook.text import excerpt

SCOPES = ["https://www.googleapis.com/auth/spreadsheets"]
_SIGN_IN_SECONDS = 300


def credentials_of(identity: CredentialsFile) -> Any:
    """Opens a browser if a person has yet to sign in."""
    from google.oauth2 import credentials, service_account

    if identity.kind == "browser":
        client = {
            name: identity.content["installed"][name] for name in ("client_id", "client_secret", "token_uri")
        }
        person: Any = credentials.Credentials
        return person(None, refresh_token=_saved_token(identity) or _sign_in(identity), **client)
    if identity.is_keyless:
        try:
            return _keyless(identity.content)
        except Exception:
            raise CasebookError(
                f"{identity.path}, which GOOGLE_APPLICATION_CREDENTIALS names, is incomplete or damaged. "
                f"Make it again, as {SET_UP_PAGE} shows."
            ) from None
    account: Any = service_account.Credentials
    try:
        return account.from_service_account_info(identity.content, scopes=SCOPES)
    except Exception:
        raise CasebookError(
            f"The key in {identity.path} is damaged. Download a new one, as {SET_UP_PAGE} shows."
        ) from None


def _keyless(content: dict[str, Any]) -> Any:
    """Not through `google.auth.default`, which also asks the network for a project that we do not need."""

    def named(module: str) -> Any:
        return import_module(f"google.{module}").Credentials

    match content["type"]:
        case "authorized_user":
            return named("oauth2.credentials")(
                None,
                token_uri=content.get("token_uri") or "https://oauth2.googleapis.com/token",
                quota_project_id=content.get("quota_project_id"),
                **{name: content[name] for name in ("refresh_token", "client_id", "client_secret")},
            )
        case "external_account_authorized_user":
            return named("auth.external_account_authorized_user").from_info(content)
        case "impersonated_service_account":
            return named("auth.impersonated_credentials").from_impersonated_service_account_info(
                content, scopes=SCOPES
            )
    source = content["credential_source"]
    module = (
        "aws" if "environment_id" in source else "pluggable" if "executable" in source else "identity_pool"
    )
    return named(f"auth.{module}").from_info(content, scopes=SCOPES)


def explain_refusal(identity: CredentialsFile) -> str:
    """What to do when Google turns the credentials down. A dead sign-in is forgotten."""
    if identity.kind == "browser":
        identity.saved_sign_in.unlink(missing_ok=True)
        return "Your Google sign-in has expired. Run the command again to sign in."
    if identity.is_keyless:
        fix = "Sign in with gcloud again" if identity.kind == "gcloud" else "Check its provider and its token"
        return f"Google turned down the credentials in {identity.path}. {fix}, as {SET_UP_PAGE} shows."
    return (
        f"Google turned down the key in {identity.path}. Check this computer's clock, and that the key "
        f"has not been deleted. {SET_UP_PAGE} shows how to make a new one."
    )


def _saved_token(identity: CredentialsFile) -> str | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads(identity.saved_sign_in.read_bytes())["refresh_token"])
    return None


def _sign_in(identity: CredentialsFile) -> str:
    if not (sys.stderr.isatty() or os.environ.get("BROWSER")):
        raise CasebookError(
            "Signing in to Google needs a person at a terminal. Run casebook check with the sheet's link "
            f"there once, or use a service account, as {SET_UP_PAGE} shows."
        )
    from google_auth_oauthlib.flow import InstalledAppFlow  # type: ignore[import-untyped]

    flow = InstalledAppFlow.from_client_config(identity.content, SCOPES)
    try:
        with redirect_stdout(sys.stderr):  # stdout may be carrying JSON
            token = flow.run_local_server(
                port=0,
                prompt="consent",
                timeout_seconds=_SIGN_IN_SECONDS,
                authorization_prompt_message="Sign in to Google in your browser. If none opens, go to {url}",
                success_message="casebook is signed in. You can close this page.",
            ).refresh_token
    except Exception as error:
        raise CasebookError(
            f"The Google sign-in was not finished ({excerpt(str(error), 120)}). Run the command again and "
            "allow access, or use a service account on a machine with no browser."
        ) from None
    with suppress(OSError), replacing(identity.saved_sign_in) as stream:  # unsaved, it is asked for again
        os.chmod(stream.name, 0o600)
        stream.write(json.dumps({"version": 1, "refresh_token": token}).encode())
    return str(token)
