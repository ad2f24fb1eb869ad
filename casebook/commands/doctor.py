"""`doctor`: what works here, and how to mend the rest. It calls only the models that it is asked to."""

import shutil
from collections.abc import Iterator, Sequence
from importlib.util import find_spec

from msgspec import Struct

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.i18n import translatable
from casebook.models.listings import retirement_notice
from casebook.models.resolver import key_status, prepare
from casebook.options import names
from casebook.planning.apps import ready_table
from casebook.sandbox.backends import probe
from casebook.settings import FILE_NAME
from casebook.sheets.google import access as google
from casebook.sheets.lark import access as lark
from casebook.text import counted

_EXTRAS = {
    "local": (("torch", "transformers"), "local/… models and --judge local"),
    "cluster": (("distributed",), "--cluster"),
}


class Check(Struct):
    name: str
    ok: bool
    detail: str


class Diagnosis(CommandResult):
    checks: list[Check]


def doctor(
    context: Context, models: Sequence[str] = (), api_base: str | None = None, api_key_env: str | None = None
) -> Diagnosis:
    """Check the workspace, keys, sandboxes, extras, and access to Google and Lark."""
    sandboxes = [Check(f"Sandbox: {backend}", works, detail) for backend, works, detail in probe()]
    checks = [
        *_workspace(context),
        *_keys(),
        *_models(context),
        *_apps(context),
        *sandboxes,
        *_tools(),
        Check("Google Sheets", *google.check_access(context.settings.google)),
        Check(translatable("Lark"), *lark.check_access()),
    ]
    return Diagnosis(checks + [_call(context, name, api_base, api_key_env) for name in models])


def _call(context: Context, name: str, api_base: str | None, api_key_env: str | None) -> Check:
    from casebook.event_loop import wait_for
    from casebook.models.trial_call import trial_call

    if name in context.settings.apps:
        return Check(
            f"Call: {name}", False, f"{name} is an app. Try it with: casebook run --model {name} --limit 1"
        )
    try:
        return Check(f"Call: {name}", *wait_for(trial_call(context.model_spec(name, api_base, api_key_env))))
    except CasebookError as error:
        return Check(f"Call: {name}", False, str(error))


def _workspace(context: Context) -> Iterator[Check]:
    found = (context.root / FILE_NAME).is_file()
    yield Check(
        translatable("Workspace"),
        found,
        str(context.root) if found else f"No {FILE_NAME} here. `casebook init` makes one.",
    )
    if context.has_bank:
        try:
            bank = context.read_bank()
        except CasebookError as error:
            yield Check(translatable("Bank"), False, str(error))
        else:
            errors = f"{counted(len(bank.errors), 'error')}, which `casebook check` lists"
            yield Check(
                translatable("Bank"),
                not bank.errors,
                f"{bank.name}: {errors if bank.errors else counted(len(bank.cases), 'case')}.",
            )


def _keys() -> Iterator[Check]:
    for provider, variable, is_set in key_status():
        if is_set or provider in ("openai", "anthropic", "gemini"):
            yield Check(
                f"Key: {provider}",
                is_set,
                f"{variable} is set." if is_set else f"Set {variable} to use {provider}/… models.",
            )


def _models(context: Context) -> Iterator[Check]:
    defaults = [*names(context.settings.run.get("model")), *names(context.settings.run.get("judge"))]
    defaults = [name for name in defaults if name not in context.settings.apps]
    for name in dict.fromkeys([*defaults, *context.settings.models]):
        if name in ("local", "peers"):
            continue
        try:
            spec = prepare(context.described(name))
        except CasebookError as error:
            yield Check(f"Model: {name}", False, str(error))
        else:
            about = f"{spec.model}, {'priced' if spec.price else 'with no known price'}."
            retirement = retirement_notice(spec.model, ahead=True)
            yield Check(f"Model: {name}", True, f"{about} {retirement}" if retirement else about)


def _apps(context: Context) -> Iterator[Check]:
    from casebook.targets.apps.consent import asking_for_consent, has_consent

    for name, stored in context.settings.apps.items():
        try:
            table = ready_table(context, name)
        except CasebookError as error:
            yield Check(f"App: {name}", False, str(error))
            continue
        if table.runs_here and not has_consent(context.root, name, stored):
            yield Check(f"App: {name}", False, asking_for_consent(name, stored))
        else:
            yield Check(
                f"App: {name}", True, f"{table.url or table.python or 'A command'}. It was not asked."
            )


def _languages() -> Check:
    """Where bubblewrap looks, which is not the user's own PATH."""
    from casebook.package_data import shipped
    from casebook.problems.languages import load_languages

    missing = [
        language
        for language in load_languages(shipped("")).values()
        if not shutil.which((language.compile or language.run)[0], path="/usr/local/bin:/usr/bin:/bin")
    ]
    if not missing:
        return Check(translatable("Languages"), True, "bubblewrap has every shipped language.")
    packages = (name for each in missing for name in each.packages)
    install = f"Docker adds them by itself. Or run: sudo apt install {' '.join(packages)}"
    return Check(
        translatable("Languages"),
        False,
        f"bubblewrap lacks {', '.join(each.name for each in missing)}. {install}",
    )


def _tools() -> Iterator[Check]:
    for program, use in (("g++", "C++ cases in bubblewrap"), ("git", "repository tasks")):
        path = shutil.which(program)
        yield Check(program, bool(path), path or f"Install {program} for {use}.")
    yield _languages()
    for extra, (modules, use) in _EXTRAS.items():
        installed = all(map(find_spec, modules))
        fix = f"For {use}, run in casebook's folder: pip install '.[{extra}]'"
        yield Check(f"Extra: {extra}", installed, "Installed." if installed else fix)
