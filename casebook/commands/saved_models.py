"""Adding, pricing and removing the models of casebook.toml, for a front end."""

from urllib.parse import urlsplit

import tomlkit
from msgspec.structs import replace

from casebook.commands.choices import ANY_KEY, NOT_MODELS, TargetChoice, model_choice, usual_names
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.models.given_keys import keys_from
from casebook.models.listings import provider_of
from casebook.models.model import ModelSpec, Price
from casebook.models.resolver import prepare
from casebook.settings import load_settings
from casebook.settings_writer import editing_settings, table_at
from casebook.text import digest


def add_model(context: Context, model: str, api_base: str | None, needs_key: bool) -> TargetChoice:
    table = {}
    if api_base:
        # A variable that is named after the address can hold no key that was meant for another.
        variable = {"api_key_env": f"CASEBOOK_KEY_{digest(api_base)[:12].upper()}"} if needs_key else {}
        table = {"model": model, "api_base": api_base} | variable
    spec = _checked(ModelSpec(model, model, api_base=api_base, api_key_env=table.get("api_key_env")))
    name = _name_at(context, spec, api_base) if api_base else model
    saved = context.settings.models.get(name)
    if name in context.settings.apps or (saved and saved.api_base != api_base):
        raise CasebookError(f'casebook.toml has another "{name}" already. Change or remove it there.')
    with editing_settings(context.root) as document:
        table_at(document, "models", name).update(table)
    return _as_saved(context, name)


def set_price(context: Context, name: str, input: float, output: float) -> TargetChoice:
    _checked(replace(context.described(name), price=Price(input, output)))
    with editing_settings(context.root) as document:
        table = table_at(document, "models", name)
        if "price" not in table:
            table["price"] = tomlkit.inline_table()
        table["price"].update({"input": input, "output": output})
    return _as_saved(context, name)


def remove_model(context: Context, name: str) -> None:
    if name not in context.settings.models:
        raise CasebookError(f'casebook.toml has no model "{name}".')
    if name in usual_names(context):
        raise CasebookError(f'[run] in casebook.toml names "{name}". Take it out there first.')
    with editing_settings(context.root) as document:
        del document["models"][name]


def _checked(spec: ModelSpec) -> ModelSpec:
    with keys_from(lambda *_: ANY_KEY):
        return prepare(spec)


def _name_at(context: Context, spec: ModelSpec, api_base: str) -> str:
    """The model's own name, since every tab and page shows it. If that means another, MODEL@HOST."""
    own = spec.model.partition("/")[2]
    short = own.rstrip("/").rpartition("/")[2]
    namesakes = [
        each
        for summary in context.history.summaries()
        for each in (summary.header.answering.target, *summary.header.grading.judges)
        if each.name == short
    ]
    if short in (*context.settings.models, *context.settings.apps, *usual_names(context), *NOT_MODELS):
        namesakes.append(context.described(short))
    is_free = not provider_of(short) and all(
        isinstance(each, ModelSpec) and (each.model, each.api_base) == (spec.model, api_base)
        for each in namesakes
    )
    return short if is_free else f"{own}@{urlsplit(api_base).netloc}"


def _as_saved(context: Context, name: str) -> TargetChoice:
    context.settings = load_settings(context.root)
    return model_choice(context, name, as_judge=False)
