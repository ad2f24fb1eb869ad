"""casebook.toml, and the options of a run, which are the same in that file, in flags and in Python."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, TypeVar

import msgspec
from msgspec import Meta, Struct

from casebook.bank.coverage import CoverageGoals
from casebook.errors import CasebookError
from casebook.files import read_text
from casebook.models.model import Price
from casebook.sandbox.protocol import Backend
from casebook.sheets.google.access import GoogleAccess
from casebook.targets.agents.spec import AgentSpec
from casebook.text import storable

FILE_NAME = "casebook.toml"
FORMAT = 1
_ENDPOINT_FLAGS = ("api_base", "api_key_env", "judge_api_base", "judge_api_key_env")

Mode = Literal["model", "repair", "agent"]
JudgeCalls = Literal["per-answer", "per-rule"]
Names = str | list[str]
Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Checked = TypeVar("Checked")


class RunOptions(TypedDict, total=False):
    """The flags of `run`, with underscores for hyphens. A repeatable flag takes a name or a list."""

    model: Names
    judge: Names
    api_base: str
    api_key_env: str
    judge_api_base: str
    judge_api_key_env: str
    judge_calls: JudgeCalls
    prompt_version: str
    environment: str
    answers: str
    answers_column: str
    repeat: Count
    concurrency: Annotated[int, Meta(ge=1, le=4096)]
    timeout: Positive
    temperature: Amount
    max_tokens: Count
    case: Names
    domain: Names
    tag: Names
    suite: str
    limit: Count
    frozen: str
    tab: Names
    map: dict[str, str]
    scores: str
    no_tab: bool
    sandbox: Backend
    mode: Mode
    attempts: Count
    agent: str
    budget_steps: Count
    budget_cost: Positive
    budget_seconds: Annotated[float, Meta(gt=0, le=604_800)]
    allow_unconfined: bool
    work_trees: str
    cluster: str
    max_cost: Amount
    min_pass_rate: Annotated[float, Meta(ge=0, le=1)]
    fail_on_regression: bool
    baseline: int | str


class Alias(Struct, frozen=True, forbid_unknown_fields=True):
    """`[models.NAME]`. With no `model`, it adds a price or a cut-off to the model of that name."""

    model: str | None = None
    api_base: str | None = None
    api_key_env: str | None = None
    price: Price | None = None
    cutoff: date | None = None
    tool_calling: bool = True
    parameters: dict[str, Any] = {}


class Suite(Struct, frozen=True, forbid_unknown_fields=True):
    """A selection of cases. A case must match each key that is given."""

    case: Names = []
    domain: Names = []
    tag: Names = []
    without_tag: Names = []
    difficulty: Names = []


class SandboxSettings(Struct, frozen=True, forbid_unknown_fields=True):
    image: str | None = None


class ClusterSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The files that a `tls://` scheduler asks for, and how many workers `--cluster local` starts."""

    tls_ca_file: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None
    local_workers: Count | None = None


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    format: int = FORMAT
    bank: str | None = None
    run: RunOptions = msgspec.field(default_factory=RunOptions)
    models: dict[str, Alias] = {}
    agents: dict[str, AgentSpec] = {}
    suites: dict[str, Suite] = {}
    targets: CoverageGoals = msgspec.field(default_factory=CoverageGoals)
    google: GoogleAccess = msgspec.field(default_factory=GoogleAccess)
    sandbox: SandboxSettings = SandboxSettings()
    cluster: ClusterSettings = ClusterSettings()


def names(value: Names | None) -> list[str]:
    """One name or several, each once."""
    return [value] if isinstance(value, str) else list(dict.fromkeys(value or ()))


def suggestion(word: str, known: Iterable[str]) -> str:
    """` Did you mean "x"?`, or nothing."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""


def find_root(start: Path) -> Path | None:
    """The nearest folder at or above `start` that holds casebook.toml."""
    return next((folder for folder in (start, *start.parents) if (folder / FILE_NAME).is_file()), None)


def load_settings(root: Path) -> Settings:
    """The workspace's settings, with every path in them made absolute."""
    path = root / FILE_NAME
    if not path.is_file():
        return Settings()
    try:
        data = tomllib.loads(read_text(path, limit=2**20))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CasebookError(
            f"{path}: {error}. Put text in straight quotes, and a Windows path in single quotes."
        ) from error
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise CasebookError(f"{path} is in format {data['format']}, from a newer casebook. Upgrade casebook.")
    _refuse_misplaced_keys(data, path)
    _anchor(data, ["bank"], root)
    _anchor(data.get("run"), ["answers", "scores", "work_trees"], root)
    _anchor(data.get("google"), ["service_account", "client_secret"], root)
    _anchor(data.get("cluster"), ["tls_ca_file", "tls_cert", "tls_key"], root)
    _check_named_tables(data, path)
    settings = _convert(data, Settings, str(path))
    if key := next((key for key in _ENDPOINT_FLAGS if key in settings.run), None):
        raise CasebookError(
            f"{path}: {key} does not go under [run]. Give the model a table of its own, [models.NAME], "
            "with model, api_base and api_key_env, so that no other model can reach its endpoint."
        )
    if settings.run.get("sandbox") == "none":
        raise CasebookError(
            f'{path}: sandbox = "none" would run code unconfined without anyone asking for it. '
            "Remove the line, and give --sandbox none when you mean it."
        )
    if "allow_unconfined" in settings.run:
        raise CasebookError(
            f"{path}: allow_unconfined would run an agent unconfined without anyone asking for it. "
            "Remove the line, and give --allow-unconfined when you mean it."
        )
    return settings


def check_options(options: Mapping[str, object]) -> RunOptions:
    """Options from flags or from Python, without those that were not given."""
    given = {key: _plain(value) for key, value in options.items() if value is not None and value != ()}
    _refuse_unknown_options(given, "The options")
    return _convert(given, RunOptions, "The options")


def _plain(value: object) -> object:
    if isinstance(value, str | os.PathLike):
        return storable(os.fspath(value))
    return [_plain(part) for part in value] if isinstance(value, tuple | list) else value


def _refuse_unknown_options(options: Iterable[str], place: str) -> None:
    known = RunOptions.__optional_keys__
    if unknown := [key for key in options if key not in known]:
        raise CasebookError(*(f'{place}: "{key}" is not known.{suggestion(key, known)}' for key in unknown))


def _refuse_misplaced_keys(data: dict[str, Any], path: Path) -> None:
    for key in data:
        if key in RunOptions.__optional_keys__ and key not in Settings.__struct_fields__:
            raise CasebookError(f'{path}: "{key}" belongs under a line that says [run]. Move it there.')
        if key not in Settings.__struct_fields__:
            raise CasebookError(f'{path}: "{key}" is not known.{suggestion(key, Settings.__struct_fields__)}')
    if isinstance(data.get("run"), dict):
        _refuse_unknown_options(data["run"], f"{path}, under [run]")


def _check_named_tables(data: dict[str, Any], path: Path) -> None:
    """One at a time, so that a mistake is placed by the table's name."""
    for section, kind in (("models", Alias), ("agents", AgentSpec), ("suites", Suite)):
        tables = data.get(section)
        for name, table in tables.items() if isinstance(tables, dict) else ():
            _convert(table, kind, f"{path}, under [{section}.{name}]")


def _anchor(table: object, keys: list[str], root: Path) -> None:
    for key in keys:
        if isinstance(table, dict) and isinstance(table.get(key), str) and "://" not in table[key]:
            table[key] = str(root / os.path.expanduser(table[key]))


def _convert(data: object, kind: type[Checked], place: str) -> Checked:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).partition(" - at `$.")
        where = f"{place}, at {key.rstrip('`').replace('[...]', '.NAME')}" if key else place
        if "unknown field `api_key`" in cause:
            raise CasebookError(
                f"{where}: a key does not belong in a file. Put it in an environment variable, "
                "and name that variable with api_key_env."
            ) from None
        raise CasebookError(f"{where}: {_in_plain_words(cause)}. See docs/settings.md.") from error


_PLAIN_WORDS = {
    r"Object contains unknown field `(.*)`": r'"\1" is not known',
    r"Object missing required field `(.*)`": r'"\1" is missing',
    r"Invalid enum value (.*)": r"\1 is not one of the choices",
    r"Invalid RFC3339 encoded date": "expected a date, such as 2025-06-30",
    r" \| null": "",
    r"\bstr\b": "text in quotes",
    r"\bint\b": "a whole number",
    r"\bfloat\b": "a number",
    r"\bbool\b": "true or false",
    r"\barray\b": "a list",
    r"\bobject\b": "a table",
    r" \| ": " or ",
    "`": "",
    "^Expected": "expected",
}


def _in_plain_words(cause: str) -> str:
    for pattern, words in _PLAIN_WORDS.items():
        cause = re.sub(pattern, words, cause)
    return cause
