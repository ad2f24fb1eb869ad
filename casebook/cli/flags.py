"""Flags, made from the option groups, and the few that are the command line's own."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from msgspec import Meta

from casebook.options import Names, Option, flag, options_of

Function = TypeVar("Function", bound=Callable[..., Any])

bank_argument = click.argument("bank", required=False)
json_flag = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and all else on stderr."
)
run_flag = click.option(
    "--run", metavar="RUN", help="A run's number, or a model's name. Default: the latest run."
)
dry_run_flag = click.option("--dry-run", is_flag=True, help="Show the rows, and write nothing.")
destination_flag = click.option(
    "--tab",
    metavar="NAME",
    help="The tab that gets the rows. Default: the first tab of cases, or for variants their parent's.",
)


def flags(*groups: Any) -> Callable[[Function], Function]:
    """A flag for each option of these groups. One that is not given is None."""

    def decorate(function: Function) -> Function:
        for name, option in reversed(options_of(*groups).items()):
            function = click.option(flag(name), **_settings(option))(function)
        return function

    return decorate


def _settings(option: Option) -> dict[str, Any]:
    kind = option.plain_type
    settings: dict[str, Any] = {"metavar": option.metavar, "help": option.described, "default": None}
    if kind is bool:
        return settings | {"is_flag": True}
    if kind == Names or get_origin(kind) is dict:
        callback = _names if kind == Names else _pairs
        return settings | {"multiple": True, "callback": callback, "help": f"{option.described} Repeatable."}
    if get_origin(kind) is Literal:
        return settings | {"type": click.Choice(get_args(kind))}
    if meta := next((each for each in option.constraints if isinstance(each, Meta)), None):
        numbers: Any = click.IntRange if kind is int else click.FloatRange
        return settings | {"type": numbers(meta.gt if meta.ge is None else meta.ge, min_open=meta.ge is None)}
    return settings | {"type": option.parse or str}


def _names(_context: click.Context, _parameter: click.Parameter, values: Sequence[str]) -> list[str] | None:
    return list(values) or None


def _pairs(
    _context: click.Context, _parameter: click.Parameter, pairs: Sequence[str]
) -> dict[str, str] | None:
    mapping = {}
    for pair in pairs:
        header, _, column = pair.rpartition("=")
        if not header.strip() or not column.strip():
            raise click.BadParameter('Write it as "HEADER=column", such as "Criteria=must_include".')
        mapping[header.strip()] = column.strip()
    return mapping or None
