"""promptfoo tests as cases."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, product
from typing import Any

from msgspec.structs import replace

from casebook.bank.importers.datasets import Lose, Unusable, case_from_prompt, convert_records
from casebook.bank.importers.fields import Losses, as_list, described, is_filled, text_of
from casebook.bank.importers.promptfoo.assertions import number, with_assertions
from casebook.bank.importers.promptfoo.providers import Asked, Providers, tools_in
from casebook.bank.importers.promptfoo.suite import PromptfooSuite, Test
from casebook.bank.importers.promptfoo.templates import render, render_within
from casebook.bank.importers.records import YAML_SUFFIXES
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.cases.case import Case

_QUESTIONS = ("prompt", "question", "user_input", "input", "query", "inquiry", "message", "messages", "问题")
_MOST_COMBINATIONS = 10_000
_NOT_CARRIED = ("provider", "providerOutput", "assertScoringFunction", "metric", "config")


def recognises(preview: Preview) -> bool:
    return (
        (preview.path.suffix.lower() in YAML_SUFFIXES and not preview.names)
        or any(key.lower().startswith(("__expected", "__metadata", "__description")) for key in preview.keys)
        or "vars" in preview.keys
        or {"prompts", "tests"} <= preview.keys
    )


def read(request: ImportRequest) -> Imported:
    losses = Losses()
    suite = PromptfooSuite(request.source, losses)
    prompt = suite.prompt()
    providers = Providers(suite, partial(losses.add, request.source.name))
    asked: list[Asked] = []
    unused: list[dict[str, Any]] = []

    def cases_of(test: Test, lose: Lose) -> list[Case]:
        tools = tools_in(suite, suite.mapping(test.get("options")), lose) or providers.tools
        made = [(_case(suite, prompt, test, each, lose), each) for each in _combinations(suite, test)]
        asked.extend(made)
        unused.extend({} if prompt is None else _unnamed(each, [prompt, test]) for _, each in made)
        return [replace(case, tools=tools) for case, _ in made]

    imported = convert_records(request, suite.tests(), cases_of, losses)
    apps = providers.apps(asked)
    cases = []
    for case, (_, variables), rest in zip(imported.cases, asked, unused, strict=True):
        kept = {name: text_of(value) for name, value in rest.items() if name not in providers.columns}
        cases.append(providers.with_columns(replace(case, metadata=kept | case.metadata), variables))
    return Imported(cases, losses.lines(), apps)


def _unnamed(variables: dict[str, Any], templates: Any) -> dict[str, Any]:
    """The variables that no template fills in, which would otherwise be lost."""
    named = set(re.findall(r"\{\{-?\s*(\w+)", text_of(templates)))
    return {name: value for name, value in variables.items() if name not in named and is_filled(value)}


def _combinations(suite: PromptfooSuite, test: Test) -> Iterator[dict[str, Any]]:
    """A variable that lists texts makes one test for each."""
    variables = {name: suite.resolve(value) for name, value in suite.mapping(test.get("vars")).items()}
    expands = text_of(suite.mapping(test.get("options")).get("disableVarExpansion")).lower() != "true"
    choices = [
        value if expands and isinstance(value, list) and value and isinstance(value[0], str) else [value]
        for value in variables.values()
    ]
    combinations = list(islice(product(*choices), _MOST_COMBINATIONS + 1))
    if len(combinations) > _MOST_COMBINATIONS:
        raise Unusable(f"its variables make over {_MOST_COMBINATIONS:,} combinations")
    for values in combinations:
        chosen = dict(zip(variables, values, strict=True))
        for name, value in chosen.items():
            # A variable may use others. One that cannot be filled in is just text with braces.
            with suppress(Unusable):
                chosen[name] = render(value, chosen) if isinstance(value, str) else value
        yield chosen


def _case(suite: PromptfooSuite, prompt: Any, test: Test, variables: dict[str, Any], lose: Lose) -> Case:
    options, metadata = suite.mapping(test.get("options")), dict(suite.mapping(test.get("metadata")))
    if options.get("transformVars"):
        raise Unusable("`transformVars` makes its question by code, which casebook never runs from a file")
    if prompt is None:
        question, unused = _without_template(variables, lose)
        metadata |= unused
    else:
        question = render_within(prompt, variables)
        question = text_of(question) if isinstance(question, dict) else question
    case = case_from_prompt(question, metadata.pop("id", None), lose)
    case = replace(
        case, user_input=text_of(options.get("prefix")) + case.user_input + text_of(options.get("suffix"))
    )
    assertions = [suite.followed(assertion) for assertion in as_list(test.get("assert"))]
    case = with_assertions(case, assertions, partial(_filled, suite, variables), lose)
    if options.get("transform") or options.get("postprocess"):
        lose("its rules were for the output of `transform`, which is code. The row is disabled: check them.")
        case = replace(case, enabled=False)
    for name in _NOT_CARRIED:
        if test.get(name):
            lose(f"`{name}` was left out.")
    if (threshold := number(test.get("threshold"))) is not None:
        case = replace(case, pass_score=round(100 * min(max(threshold, 0), 1), 6))
        if case.must_not_include:
            lose("a `not-` assertion only lowered the score. Here it fails the case.")
    elif test.get("threshold"):
        lose("its threshold is not a number, so every rule must be met.")
    return described(case, metadata | {"description": test.get("description")})


def _filled(suite: PromptfooSuite, variables: dict[str, Any], value: Any, as_data: bool) -> Any:
    if as_data and not (isinstance(value, str) and "{{" in value):
        return render_within(suite.data(value), variables)
    value = render_within(suite.resolve(value), variables)
    return suite.data(value) if as_data else value


def _without_template(variables: dict[str, Any], lose: Lose) -> tuple[Any, dict[str, Any]]:
    """The question of a test whose prompt is in another file, and the variables that are not part of it."""
    names = {name.lower(): name for name in variables}
    asked = next((names[name] for name in _QUESTIONS if name in names), None)
    advice = "To get the whole prompt, import promptfooconfig.yaml."
    if asked is None:
        lose(f"this file has no prompt, so the question is just the test's variables. {advice}")
        if len(variables) == 1:
            return next(iter(variables.values())), {}
        return "\n".join(f"{name}: {text_of(value)}" for name, value in variables.items() if value), {}
    unused = {name: value for name, value in variables.items() if name != asked}
    if unused:
        lose(f"`{asked}` is the question. No model sees the other variables ({', '.join(unused)}). {advice}")
    return variables[asked], unused
