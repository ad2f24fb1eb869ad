"""`connect`: an app's table in casebook.toml, from a pasted curl command or a builder's address."""

import asyncio
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.event_loop import wait_for
from casebook.exit_codes import CommandResult
from casebook.models.failures import Failure
from casebook.settings import FILE_NAME
from casebook.text import excerpt, storable

if TYPE_CHECKING:
    from casebook.targets.apps.setup.draft import Draft

GREETING = "Hello! What can you help me with?"
_SECONDS = 120
_LONGEST_SHOWN = 2000
_RESERVED = ("local", "peers", "external")


class ConnectResult(CommandResult):
    name: str
    table: dict[str, Any]
    variables: dict[str, str]  # those still to be set, each with what it must hold
    written: bool
    reply: str | None = None  # to the trial question, as it came
    answer: str | None = None  # what the table's paths find in that


def connect(
    context: Context,
    name: str,
    curl: str | None,
    keys: Mapping[str, Any],
    *,
    question: str | None,
    send: bool,
    replace: bool,
    dry_run: bool,
) -> ConnectResult:
    """`keys` go into the table as they are, over those that `curl` gives."""
    from casebook.targets.apps.table import check_table

    _check_name(context, name, replace)
    draft = _draft(name, curl, {key: value for key, value in keys.items() if value}, question)
    table = check_table(name, draft.table)
    unset = {
        each: draft.origins.get(each, "the app's key")
        for each in table.variables
        if not os.environ.get(each) or os.environ[each] != draft.secrets.get(each, os.environ[each])
    }
    result = ConnectResult(name, draft.table, unset, written=not dry_run)
    if send:
        wait_for(_try(context, result, draft))
    for note in draft.notes:
        context.notify(note)
    if not dry_run:
        if not send and not table.kind and not table.answer:
            context.notify(
                f"No question was sent, so [apps.{name}] has no path to the answer. If the app replies in "
                "JSON, add answer there, or connect again with --yes and --replace."
            )
        _write(context, name, draft.table)
    return result


def _check_name(context: Context, name: str, replace: bool) -> None:
    if not re.fullmatch(r"\w[\w-]{0,63}", name) or name in _RESERVED:
        raise CasebookError(f'"{excerpt(name, 20)}" cannot name an app. Use a plain word, such as support.')
    if name in context.settings.models:
        raise CasebookError(f"{FILE_NAME} has a model named {name}. Choose another name for the app.")
    if name in context.settings.apps and not replace:
        raise CasebookError(f"{FILE_NAME} has [apps.{name}] already. Choose another name, or add --replace.")


def _draft(name: str, curl: str | None, keys: dict[str, Any], question: str | None) -> "Draft":
    from casebook.targets.apps.setup.curl import read_curl
    from casebook.targets.apps.setup.draft import Draft
    from casebook.targets.apps.setup.question import QUESTION

    draft = Draft(name)
    if curl is not None:
        draft.take(read_curl(storable(curl)), question)
    elif "kind" in keys and "url" in keys:
        draft.table = {"kind": keys["kind"], "url": keys["url"], "api_key_env": draft.variable()}
    else:
        raise CasebookError("Give a curl command that asks the app a question, or both --kind and --url.")
    if "input" in keys or ("output" in keys and "inputs" not in draft.table):
        keys["inputs"] = draft.table.get("inputs", {}) | {keys.pop("input", "query"): QUESTION}
    draft.table |= keys
    return draft


async def _try(context: Context, result: ConnectResult, draft: "Draft") -> None:
    """One question and no retry, since that is what the user agreed to."""
    import uuid

    from casebook.models.pool import ModelPool
    from casebook.prompts import Message
    from casebook.targets.apps.app import App
    from casebook.targets.apps.exchange import Query
    from casebook.targets.apps.setup.proposal import propose
    from casebook.targets.apps.table import check_table

    async with ModelPool(1, _SECONDS) as pool:
        clean = pool.resources.secrets.clean

        def opened() -> App:
            return App(result.name, check_table(result.name, draft.table), context.root, pool, draft.secrets)

        app = opened()
        cells = dict.fromkeys(app.table.columns, "")
        query = Query((Message("user", GREETING),), str(uuid.uuid4()), "", "connect", cells)
        try:
            received = await asyncio.wait_for(app.connector.fetch(query), _SECONDS)
            draft.table |= propose(app.table, received)
            shown = received.text or "\n".join(f"{e.name} {e.text}".strip() for e in received.events or ())
            result.reply = clean(shown)[:_LONGEST_SHOWN]
            reply = opened().connector.read(received)
        except (Failure, TimeoutError) as error:
            failure = error if isinstance(error, Failure) else None
            cause = clean(failure.what) if failure else f"no reply within {_SECONDS} s"
            detail = f" ({excerpt(clean(failure.detail), 300)})" if failure and failure.detail else ""
            raise CasebookError(
                f"{result.name} gave no answer to the trial question: {cause}{detail}. Nothing was written. "
                "Check the request and its key, or add --no-send to write the table untried."
            ) from None
        result.answer = clean(reply.text)
        if received.events is not None and not app.table.kind and "end" not in draft.table:
            draft.notes.append(
                "casebook saw no event that closes this stream, so one that breaks off would be graded as a "
                "whole answer. If the app sends such an event, write its type or its text under end."
            )
        if not app.table.kind and (
            absent := [key for key in ("sources", "tool_calls") if key not in draft.table]
        ):
            draft.notes.append(f"This reply showed no {' and no '.join(absent)}. If others do, add the path.")


def _write(context: Context, name: str, table: Mapping[str, Any]) -> None:
    from casebook.settings_writer import editing_settings, table_at

    with editing_settings(context.root) as document:
        written = table_at(document, "apps", name)
        for key in list(written):
            del written[key]
        for key, value in table.items():
            written[key] = as_toml(value)


def as_toml(value: Any) -> Any:
    """With tables in braces, so that the whole app stands under its one heading."""
    import tomlkit

    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: as_toml(inner) for key, inner in value.items()})
        return table
    if isinstance(value, list):
        listed = tomlkit.array()
        listed.extend(map(as_toml, value))
        return listed
    return tomlkit.item(value)
