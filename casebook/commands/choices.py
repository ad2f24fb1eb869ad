"""What a front end offers for a run: models, apps and the keys that they need, versions and suites."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from casebook.cases.case import CATEGORIES
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.history.summary import RunSummary
from casebook.models.given_keys import given_key, keys_from
from casebook.models.model import ModelSpec, Price
from casebook.models.providers import PROVIDERS, provider_row
from casebook.models.resolver import key_address
from casebook.options import RunOptions, names
from casebook.planning.apps import ready_table, table_named
from casebook.planning.option_precedence import resolve
from casebook.sheets.locations import is_url

NOT_MODELS = ("local", "peers", "external")
ANY_KEY = "stand-in"


class BankInfo(CommandResult):
    name: str
    location: str
    is_link: bool
    folder: Path
    categories: list[str]  # what a mark may give as a failure's cause


class KeyNeed(Struct):
    variable: str
    address: str  # where the key is sent
    source: Literal["given", "environment"] | None


class TargetChoice(Struct):
    name: str
    kind: Literal["model", "app"]
    address: str = ""
    can_judge: bool = True
    keys: list[KeyNeed] = []
    endpoint: dict[str, str] = {}  # the `api_base` and `api_key_env` that [run] lays over it
    problem: str | None = None  # what stops it, other than a key that is missing
    price: Price | None = None
    removable: bool = False


class RunChoices(CommandResult):
    targets: list[TargetChoice]
    judges: list[TargetChoice]
    providers: list[str]
    prompt_versions: list[str]
    suites: list[str]
    needs_judge: bool
    usual_models: list[str]  # those of casebook.toml, or else of the latest command
    usual_judges: list[str]
    usual_versions: list[str]
    max_cost: float | None


def describe(context: Context) -> BankInfo:
    context.require_bank()
    categories = [*CATEGORIES, *context.settings.categories]
    return BankInfo(context.name, context.location, is_url(context.location), context.root, categories)


def choices(context: Context) -> RunChoices:
    bank, settings, summaries = context.read_bank(), context.settings, context.history.summaries()
    latest = [each.header for each in summaries if each.header.command == summaries[-1].header.command]
    models, judges = names(settings.run.get("model")), names(settings.run.get("judge"))
    known = [*models, *judges, *settings.models, *_models_of(summaries)]
    known = [name for name in dict.fromkeys(known) if name not in (*NOT_MODELS, *settings.apps)]
    apps = [_app(context, name) for name in settings.apps]
    versions = names(settings.run.get("prompt_version")) or [
        version for each in latest if (version := each.answering.prompt_version)
    ]
    return RunChoices(
        targets=[*(model_choice(context, name, as_judge=False) for name in known), *apps],
        judges=[
            *(model_choice(context, name, as_judge=True) for name in known),
            *(app for app in apps if app.can_judge),
            *_local_judge(),
            TargetChoice("external", "model"),
        ],
        providers=list(PROVIDERS),
        prompt_versions=list(bank.prompts),
        suites=list(settings.suites),
        needs_judge=any(case.needs_judge for case in bank.cases if case.enabled),
        usual_models=models or list(dict.fromkeys(each.model for each in latest)),
        usual_judges=judges
        or [
            "external" if judge is each.grading.external else judge.name
            for each in latest[:1]
            for judge in each.grading.judges
        ],
        usual_versions=list(dict.fromkeys(versions)),
        max_cost=settings.run.get("max_cost"),
    )


def usual_names(context: Context) -> list[str]:
    """The models and judges that [run] names."""
    return [*names(context.settings.run.get("model")), *names(context.settings.run.get("judge"))]


def _models_of(summaries: list[RunSummary]) -> Iterator[str]:
    """Of earlier runs, those that their name alone reaches again."""
    for summary in summaries:
        for spec in (summary.header.answering.target, *summary.header.grading.judges):
            if (
                isinstance(spec, ModelSpec)
                and spec.api_base in (None, provider_row(spec.model).address)
                and spec.model.endswith(spec.name)
            ):
                yield spec.name


def model_choice(context: Context, name: str, *, as_judge: bool) -> TargetChoice:
    removable = name in context.settings.models and name not in usual_names(context)
    try:
        if as_judge:
            options = resolve(context.settings, RunOptions(judge=[name]))
            endpoint = options.get("judge_api_base"), options.get("judge_api_key_env")
        else:
            options = resolve(context.settings, RunOptions(model=[name]))
            endpoint = options.get("api_base"), options.get("api_key_env")
        with keys_from(lambda *_: ANY_KEY):
            spec = context.model_spec(name, *endpoint)
    except CasebookError as error:
        return TargetChoice(name, "model", problem=str(error), removable=removable)
    address = key_address(spec)
    keys = [_need(spec.api_key_env, address)] if spec.api_key_env else []
    laid = {key: value for key, value in zip(("api_base", "api_key_env"), endpoint, strict=True) if value}
    return TargetChoice(
        name, "model", address, keys=keys, endpoint=laid, price=spec.price, removable=removable
    )


def _app(context: Context, name: str) -> TargetChoice:
    from casebook.targets.apps.app import key_addresses
    from casebook.targets.apps.consent import asking_for_consent, has_consent

    choice, stored = TargetChoice(name, "app", can_judge=False), context.settings.apps[name]
    try:
        table = table_named(context, name)
        choice.address, choice.can_judge = table.url or "", bool(table.command)
        choice.keys = [_need(variable, address) for variable, address in key_addresses(table).items()]
        with keys_from(lambda *_: ANY_KEY):
            ready_table(context, name)
        if table.runs_here and not has_consent(context.root, name, stored):
            choice.problem = asking_for_consent(name, stored)
    except CasebookError as error:
        choice.problem = str(error)
    return choice


def _local_judge() -> list[TargetChoice]:
    from importlib.util import find_spec

    return [TargetChoice("local", "model")] if find_spec("torch") and find_spec("transformers") else []


def _need(variable: str, address: str) -> KeyNeed:
    if given_key(variable, address):
        return KeyNeed(variable, address, "given")
    return KeyNeed(variable, address, "environment" if os.environ.get(variable, "").strip() else None)
