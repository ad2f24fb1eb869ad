"""casebook.toml. Each key's description is its entry in the reference."""

import os
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from casebook.bank.coverage import CoverageGoals
from casebook.cases.categories import main_category
from casebook.errors import CasebookError
from casebook.files import read_toml
from casebook.i18n import LANGUAGES
from casebook.models.model import Price
from casebook.options import Count, FilterOptions, Names, RunOptions, check_options, options_of
from casebook.sheets.google.access import GoogleAccess
from casebook.targets.agents.spec import AgentSpec
from casebook.text import suggestion
from casebook.validation import convert

FILE_NAME = "casebook.toml"
FORMAT = 1
_Quota = Annotated[int, Meta(gt=0)]


class Alias(Struct, frozen=True, forbid_unknown_fields=True):
    """A name for a model. With no `model`, it adds a price or a cut-off to the model of that name."""

    model: Annotated[str | None, Meta(description="The model, as PROVIDER/MODEL.")] = None
    api_base: Annotated[str | None, Meta(description="Its endpoint.")] = None
    api_key_env: Annotated[str | None, Meta(description="The variable that holds its API key.")] = None
    price: Annotated[Price | None, Meta(description="US dollars per million tokens.")] = None
    cutoff: Annotated[date | None, Meta(description="Its training cut-off, as 2025-06-30.")] = None
    tool_calling: Annotated[bool, Meta(description="False has an agent write its calls as text.")] = True
    parameters: Annotated[dict[str, Any], Meta(description="Sent with every request.")] = {}
    stream: Annotated[bool, Meta(description="True streams its replies.")] = False
    rpm: Annotated[_Quota | None, Meta(description="The most requests in a minute.")] = None
    tpm: Annotated[_Quota | None, Meta(description="The most tokens in a minute, in and out.")] = None


class Suite(Struct, frozen=True, forbid_unknown_fields=True):
    """A selection of cases. A case must match each key that is given, by any one of its values."""

    case: Annotated[Names, Meta(description="Ids.")] = []
    domain: Annotated[Names, Meta(description="Domains.")] = []
    tag: Annotated[Names, Meta(description="Tags that a case has.")] = []
    without_tag: Annotated[Names, Meta(description="Tags that it must not have.")] = []
    difficulty: Annotated[Names, Meta(description="Difficulties.")] = []


class BankSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """How one bank is read, under its path from the workspace. `--remember` writes it."""

    tab: Annotated[Names, Meta(description="The tabs that hold its cases.")] = []
    map: Annotated[dict[str, str], Meta(description='What its headers mean: `"context" = "passage"`.')] = {}


class SandboxSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Where code runs."""

    image: Annotated[str | None, Meta(description="A Docker image in place of casebook's own.")] = None


class ClusterSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The files that a `tls://` scheduler asks for, and the size of `--cluster local`."""

    tls_ca_file: Annotated[str | None, Meta(description="The authority's certificate.")] = None
    tls_cert: Annotated[str | None, Meta(description="This machine's certificate.")] = None
    tls_key: Annotated[str | None, Meta(description="This machine's private key.")] = None
    local_workers: Annotated[Count | None, Meta(description="How many workers to start.")] = None


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    format: Annotated[int, Meta(description="The version of this file's format.")] = FORMAT
    bank: Annotated[str | None, Meta(description="The bank's file or link.")] = None
    language: Annotated[
        Literal["en", "zh"] | None,
        Meta(description="The language of messages, unless CASEBOOK_LANG is set. Default: the locale's."),
    ] = None
    keep_tabs: Annotated[
        int | None, Meta(description="After each run, archive all but so many of the latest score tabs.")
    ] = None
    categories: Annotated[
        dict[str, str],
        Meta(
            description="The team's own causes of failure, each under a Bloom category: "
            '`"Retrieval miss" = "Facts"`.'
        ),
    ] = {}
    run: RunOptions = field(default_factory=RunOptions)
    banks: dict[str, BankSettings] = {}
    models: dict[str, Alias] = {}
    apps: dict[str, dict[str, Any]] = {}  # `AppTable` checks each when it is used
    agents: dict[str, AgentSpec] = {}
    suites: dict[str, Suite] = {}
    targets: CoverageGoals = field(default_factory=CoverageGoals)
    google: GoogleAccess = field(default_factory=GoogleAccess)
    sandbox: SandboxSettings = SandboxSettings()
    cluster: ClusterSettings = ClusterSettings()


def find_root(start: Path) -> Path | None:
    """The nearest folder at or above `start` that holds casebook.toml."""
    return next((folder for folder in (start, *start.parents) if (folder / FILE_NAME).is_file()), None)


def load_settings(root: Path) -> Settings:
    """The workspace's settings, with every path in them made absolute."""
    path = root / FILE_NAME
    if not path.is_file():
        return Settings()
    data = read_toml(path)
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise CasebookError(f"{path} is in format {data['format']}, from a newer casebook. Upgrade casebook.")
    _refuse_misplaced_keys(data, path)
    _check_team_keys(data, path)
    _anchor(data, ["bank"], root)
    _anchor(data.get("run"), [name for name, option in options_of(RunOptions).items() if option.path], root)
    _anchor(data.get("google"), ["service_account", "client_secret"], root)
    _anchor(data.get("cluster"), ["tls_ca_file", "tls_cert", "tls_key"], root)
    _check_named_tables(data, path)
    if isinstance(data.get("run"), dict):
        data["run"] = _run_table(data["run"], path)
    return convert(data, Settings, str(path))


def _run_table(table: dict[str, object], path: Path) -> RunOptions:
    # A file's empty filter is a line that is still to be filled in.
    given = {
        name: value
        for name, value in table.items()
        if value not in ([], "") or name not in options_of(FilterOptions)
    }
    options = check_options(given, f"{path}, under [run]")
    for name in options:
        if reason := options_of(RunOptions)[name].not_in_toml:
            raise CasebookError(f"{path}: {name} {reason}")
    if options.get("sandbox") == "none":
        raise CasebookError(
            f'{path}: sandbox = "none" would run code unconfined without anyone asking for it. '
            "Remove the line, and give --sandbox none when you mean it."
        )
    return options


def _refuse_misplaced_keys(data: dict[str, Any], path: Path) -> None:
    known = Settings.__struct_fields__
    for key in data:
        if key in options_of(RunOptions) and key not in known:
            raise CasebookError(f'{path}: "{key}" belongs under a line that says [run]. Move it there.')
        if key in ("lark", "feishu"):
            raise CasebookError(
                f"{path}: Lark is not set up in this file, which may be shared. Remove [{key}], and set "
                "CASEBOOK_LARK_APP_ID and CASEBOOK_LARK_APP_SECRET."
            )
        if key not in known:
            raise CasebookError(f'{path}: "{key}" is not known.{suggestion(key, known)}')


def _check_team_keys(data: dict[str, Any], path: Path) -> None:
    # A line that is added at the end of the file usually falls under [run].
    if isinstance(data.get("run"), dict) and "keep_tabs" in data["run"]:
        data["keep_tabs"] = data["run"].pop("keep_tabs")
    if isinstance(data.get("run"), dict) and data["run"].get("language") in LANGUAGES:
        data["language"] = data["run"].pop("language")
    if "language" in data and data["language"] not in LANGUAGES:
        raise CasebookError(
            f'{path}: language is {data["language"]!r}. Write "en" or "zh". '
            "A programming language belongs under a line that says [run]."
        )
    if type(keep := data.get("keep_tabs", 1)) is not int or keep < 1:
        raise CasebookError(f"{path}: keep_tabs is {keep!r}. Write a whole number from 1 up, such as 20.")
    categories = data.get("categories")
    for name, bloom in categories.items() if isinstance(categories, dict) else ():
        if not (name.strip() and isinstance(bloom, str) and main_category(bloom)):
            raise CasebookError(
                f'{path}, under [categories]: "{name}" is set to {bloom!r}. Name a cause, and give it one of '
                'Facts, Relations, Procedures or Meta, as in "Retrieval miss" = "Facts".'
            )


def _check_named_tables(data: dict[str, Any], path: Path) -> None:
    """One at a time, so that a mistake is placed by the table's name."""
    for section, kind in (
        ("banks", BankSettings),
        ("models", Alias),
        ("agents", AgentSpec),
        ("suites", Suite),
    ):
        tables = data.get(section)
        for name, table in tables.items() if isinstance(tables, dict) else ():
            convert(table, kind, f"{path}, under [{section}.{name}]")


def _anchor(table: object, keys: list[str], root: Path) -> None:
    for key in keys:
        if isinstance(table, dict) and isinstance(table.get(key), str) and "://" not in table[key]:
            table[key] = str(root / os.path.expanduser(table[key]))
