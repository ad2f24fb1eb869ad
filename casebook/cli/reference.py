"""The reference page, from the code: python -m casebook.cli.reference > docs/reference.md"""

import inspect
import json
import re
from collections.abc import Iterator

import click
import msgspec
from msgspec.inspect import Metadata, StructType, type_info

from casebook.cli.main import casebook
from casebook.options import RunOptions, options_of
from casebook.settings import Settings
from casebook.targets.apps.table import AppTable

VARIABLES = {
    "OPENAI_API_KEY": "With the like for other providers, holds an [API key](models.md)",
    "OPENAI_BASE_URL": "The endpoint of `openai/…` models",
    "HTTPS_PROXY": "With `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`, the HTTP proxy for all but this machine",
    "SSL_CERT_FILE": "With `REQUESTS_CA_BUNDLE`, more certificates to trust, for models, apps and sheets",
    "CASEBOOK_RETRY_SECONDS": "The first wait before a retry",
    "CASEBOOK_SANDBOX_IMAGE": "A Docker image in place of casebook's own",
    "CASEBOOK_SANDBOX_BASE": "The image that casebook builds its own on",
    "DOCKER_HOST": "The Docker engine",
    "CASEBOOK_GOOGLE_…": "Stand in for the keys of `[google]`",
    "GOOGLE_APPLICATION_CREDENTIALS": "Google credentials, where `[google]` names none",
    "CASEBOOK_LARK_APP_ID": "With `CASEBOOK_LARK_APP_SECRET`, the app that opens [Lark links](lark.md)",
    "CASEBOOK_LARK_ENDPOINT": "A server on 127.0.0.1 that stands in for Lark, for tests",
    "CASEBOOK_LANG": "The language of messages: `en` or `zh`",
    "XDG_STATE_HOME": "Where consent to run an [app's command](apps.md) is kept",
    "CASEBOOK_DEBUG": "Set to 1, shows the traceback if casebook itself fails",
}


def reference() -> str:
    variables = [f"| `{name}` | {does} |" for name, does in VARIABLES.items()]
    lines = [
        "# Reference\n\n<!-- Made by `python -m casebook.cli.reference`. Edit the code, not this page. -->\n",
        *_commands(),
        *_settings(),
        "## Environment variables\n\n| Variable | Does |\n|---|---|",
        *variables,
    ]
    return "\n".join(lines)


def _commands() -> Iterator[str]:
    root = click.Context(casebook, info_name="casebook")
    yield "## Commands\n\n" + _prose(casebook).partition("\n\n")[2] + "\n"
    commands = {
        name: each for name in casebook.list_commands(root) if (each := casebook.get_command(root, name))
    }
    of_run = {_row(each) for each in commands["run"].params if isinstance(each, click.Option)}
    for name, command in commands.items():
        usage = command.collect_usage_pieces(click.Context(command, root))[1:]
        yield f"### casebook {name}\n\n`{' '.join(['casebook', name, *usage])}`\n\n{_prose(command)}\n"
        options = [each for each in command.params if isinstance(each, click.Option)]
        shared = [each for each in options if name != "run" and _row(each) in of_run]
        if own := [_row(each) for each in options if each not in shared]:
            yield from ("| Flag | Meaning |\n|---|---|", *own, "")
        if shared:
            yield f"As for [`run`](#casebook-run): {', '.join(f'`{each.opts[0]}`' for each in shared)}.\n"


def _prose(command: click.Command) -> str:
    return re.sub(r"\x08\n| +(?= )", "", inspect.cleandoc(command.help or ""))


def _row(option: click.Option) -> str:
    choices = r"\|".join(map(str, option.type.choices)) if isinstance(option.type, click.Choice) else ""
    usage = " ".join(filter(None, [option.opts[0], choices or option.metavar]))
    return f"| `{usage}` | {(option.help or '').replace('<', '&lt;')} |"


def _settings() -> Iterator[str]:
    barred = [f"`{name}`" for name, option in options_of(RunOptions).items() if option.not_in_toml]
    yield (
        "## casebook.toml\n\nThe file is optional, and marks its folder as a workspace. Paths in it start "
        "from there. API keys never go in it. A flag beats what a stored run had, which beats this file.\n"
    )
    yield from _table(type_info(Settings), "")
    yield from _app_table()
    yield (
        "### [run]\n\nThe flags of [`run`](#casebook-run), with underscores for hyphens. A repeatable one "
        "takes a name or a list, and `map` a table. `tab` and `map` serve every command that reads the "
        f'bank.\n\nNot here: `--dry-run`, `--json`, {", ".join(barred)}, and `sandbox = "none"`.\n'
    )


def _app_table() -> Iterator[str]:
    yield f"### [apps.NAME]\n\n{inspect.cleandoc(AppTable.__doc__ or '')}\n"
    yield "| Key | Holds |\n|---|---|"
    yield from (f"| `{name}` | {field.description} |" for name, field in AppTable.model_fields.items())
    yield ""


def _table(table: object, title: str) -> Iterator[str]:
    assert isinstance(table, StructType)
    if title:
        yield f"### [{title}]\n\n{inspect.cleandoc(table.cls.__doc__ or '')}\n"
    yield "| Key | Holds |\n|---|---|"
    inner: dict[str, object] = {}
    for field in table.fields:
        if isinstance(field.type, Metadata):
            shown = field.default not in (None, msgspec.NODEFAULT, (), {})
            default = f" Default: {json.dumps(field.default)}." if shown else ""
            yield f"| `{field.name}` | {(field.type.extra_json_schema or {})['description']}{default} |"
        elif field.name == "apps":
            continue
        elif isinstance(field.type, msgspec.inspect.DictType):
            inner[f"{field.name}.NAME"] = field.type.value_type
        elif field.name != "run":
            inner[field.name] = field.type
    yield ""
    for name, kind in inner.items():
        yield from _table(kind, f"{title}.{name}".lstrip("."))


if __name__ == "__main__":
    print(reference())
