"""An app that is ready to be asked, under the same bounds, retries and care for secrets as a model."""

import os
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from casebook.errors import CasebookError
from casebook.models.caller import Caller
from casebook.models.failures import Failure, Kind
from casebook.models.given_keys import given_key
from casebook.models.pool import ModelPool
from casebook.prompts import ToolUse
from casebook.targets.apps.exchange import AppReply, Connector, Query
from casebook.targets.apps.safety import is_secret_name
from casebook.targets.apps.table import AppTable
from casebook.targets.apps.template import ENV, placeholders_in
from casebook.text import digest

_SHORTEST_INHERITED_SECRET = 16  # a shorter value, as in SORT_KEY=created_at, may be in an honest answer


class App:
    """Making one starts nothing. A command or a function needs its consent first."""

    def __init__(
        self, name: str, table: AppTable, root: Path, pool: ModelPool, given: Mapping[str, str] = {}
    ) -> None:
        """`given` are variables beside the environment's."""
        self.name, self.table = name, table
        self._resources = pool.resources
        environment = variables_for(name, table, given)
        for value in environment.values():
            # A variable may hold "Bearer …" whole, while an app echoes only the key.
            for secret in (value, value.split()[-1]):
                self._resources.secrets.add(secret)
        if table.runs_here:
            # It inherits every variable, and its last words or its answer may show one.
            for secret in inherited_secrets():
                self._resources.secrets.add(secret)
        self.connector = _connector(name, table, environment, root, pool)
        host = re.match(r"(\w+://)?[^/?]*", table.url or "")
        self._caller = Caller(
            name, (host and host[0]) or f"[apps.{name}]", None, pool.resources, self._advise
        )

    async def ask(self, query_for_try: Callable[[], Query]) -> AppReply:
        """Whatever goes wrong is raised as a `Fault`."""

        async def send() -> AppReply:
            try:
                return self.connector.read(await self.connector.fetch(query_for_try()))
            except Failure as failure:
                failure.what = self._resources.secrets.clean(failure.what)
                raise

        reply, started = await self._caller.call(send)
        self._resources.cost_cap.spent += reply.usage.cost_usd or 0
        latency_ms = round((time.perf_counter() - started) * 1000)
        return replace(self.cleaned(reply), usage=replace(reply.usage, latency_ms=latency_ms))

    def cleaned(self, reply: AppReply) -> AppReply:
        clean = self._resources.secrets.clean
        return replace(
            reply,
            text=clean(reply.text),
            sources=reply.sources and tuple(map(clean, reply.sources)),
            tool_calls=tuple(
                ToolUse(clean(call.name), clean(call.arguments), call.result and clean(call.result))
                for call in reply.tool_calls
            ),
        )

    def _advise(self, failure: Failure) -> tuple[str, str] | None:
        name, variables = self.name, " and ".join(self.table.variables)
        if failure.kind is Kind.KEY and variables:
            return f"The app {name} refused the key", f"Check {variables}."
        if failure.kind is Kind.KEY:
            return f"The app {name} wants a key", f"Add headers or api_key_env under [apps.{name}]."
        if failure.kind in (Kind.MODEL, Kind.SETTING):
            what = "cannot start" if self.table.runs_here else "was not found"
            return f"The app {name} {what}", f"Check [apps.{name}] in casebook.toml."
        return None


def inherited_secrets() -> list[str]:
    values = (value.strip() for name, value in os.environ.items() if is_secret_name(name) and name != "PWD")
    return [value for value in values if len(value) >= _SHORTEST_INHERITED_SECRET]


def key_addresses(table: AppTable) -> dict[str, str]:
    """Who gets each variable that may be a given key. One that says where to go or what to run may not."""
    address = table.url or table.python or " ".join(table.command or ())
    steering = placeholders_in(address.partition("?")[0] if table.url else address)
    steering_names = {each.removeprefix(ENV) for each in steering}
    # An address that a variable completes is another address once the variable changes.
    values = [os.environ.get(each, "") for each in sorted(steering_names)]
    address += f" ({digest(values)[:8]})" if values else ""
    return {each: address for each in table.variables if each not in steering_names}


def variables_for(name: str, table: AppTable, given: Mapping[str, str] = {}) -> dict[str, str]:
    """The values of the variables that the table names, and of no other."""
    keys = {each: given_key(each, address) for each, address in key_addresses(table).items()}
    given = {each: key for each, key in keys.items() if key} | dict(given)
    values = {each: given.get(each, os.environ.get(each, "")).strip() for each in table.variables}
    if unset := [each for each, value in values.items() if not value]:
        raise CasebookError(
            *(
                f"The app {name} needs the environment variable {each}, which is not set. "
                f"Set it, as in: export {each}=…"
                for each in unset
            )
        )
    if broken := next((each for each, value in values.items() if not value.isprintable()), None):
        raise CasebookError(f"{broken} holds a line break or a control character. Copy it again.")
    return values


def refuse_cap(name: str, max_cost: float | None) -> None:
    if max_cost is not None:
        raise CasebookError(
            f"--max-cost cannot be promised for the app {name}, which makes its own calls. Leave it out, of "
            "casebook.toml too, and bound the run with --limit."
        )


def _connector(
    name: str, table: AppTable, environment: dict[str, str], root: Path, pool: ModelPool
) -> Connector:
    if table.command:
        from casebook.targets.apps.command import CommandApp

        return CommandApp(name, table, environment, root)
    if table.python:
        from casebook.targets.apps.function import FunctionApp

        function = FunctionApp(table, environment, root)
        pool.closing.push_async_callback(function.close)
        return function
    from casebook.targets.apps.web import WebApp

    if table.kind is None:
        return WebApp(table, environment, pool.http())
    from casebook.targets.apps.builders import coze, dify, fastgpt, ragflow

    kinds: dict[str, Callable[..., Connector]] = {
        "dify": dify.DifyApp,
        "coze": coze.CozeApp,
        "fastgpt": fastgpt.FastGptApp,
        "ragflow": ragflow.RagFlowApp,
    }
    return kinds[table.kind](table, environment, pool.http())
