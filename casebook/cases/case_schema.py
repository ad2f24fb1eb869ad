"""The models that load a case's JSON, and the schema that is generated from them.

After a change, write the schema again: python -m casebook.cases.case_schema > cases/case.schema.json
"""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import msgspec
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
)
from pydantic.json_schema import GenerateJsonSchema

from casebook.cases.case import CATEGORIES
from casebook.errors import CasebookError
from casebook.text import excerpt

if TYPE_CHECKING:
    import jsonschema

T = TypeVar("T")
_SEE = "cases/case.schema.json shows how a case is written."
_TYPE_WORDS = {
    "string": "text in quotes",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list in [ ]",
    "object": "keys and values in { }",
}
_FIXES = {
    "enum": "Write one of {}.",
    "minimum": "Write {} or more.",
    "maximum": "Write {} or less.",
    "maxItems": "List at most {}.",
    "minLength": "Write some text.",
    "pattern": "Write text that fits the pattern {}.",
}


def _spelled(kind: Any, *ready: type) -> Any:
    """Read `"2"` as 2 and `"true"` as true. pydantic's own leniency would also read true as 1.

    A value of a `ready` type skips the conversion, which is slow.
    """

    def convert(value: Any) -> Any:
        try:
            return value if type(value) in ready else msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError as error:
            raise ValueError(str(error)) from None

    return convert


def _null(value: Any) -> Any:
    return None if isinstance(value, str) and value.lower() == "null" else value


Nullable = Annotated[T | None, BeforeValidator(_null)]
Flag = Annotated[bool, BeforeValidator(_spelled(bool, bool))]
Limit = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(_spelled(int, int))]
Label = Annotated[str | int | None, BeforeValidator(_spelled(str | int | None, str, int))]
# What is only in `json_schema_extra` is enforced by the parsers that also read a spreadsheet's cells.
Weight = Annotated[
    float,
    Field(json_schema_extra={"minimum": 0, "maximum": 10**6}),
    BeforeValidator(_spelled(float, float, int)),
]
Rules = Annotated[list[str], Field(json_schema_extra={"maxItems": 200})]
Percent = Annotated[float, Field(json_schema_extra={"minimum": 0, "maximum": 100})]
Share = Annotated[float, Field(ge=0, le=1)]
Tolerance = Annotated[float, Field(ge=0), BeforeValidator(_spelled(Annotated[float, msgspec.Meta(le=1e9)]))]


class _Open(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, regex_engine="python-re")


class TurnJson(_Open):
    """Any other key is ignored, with a warning."""

    role: Literal["system", "user", "assistant"]
    content: str


class ToolJson(_Closed):
    """A function that a bare model may call."""

    name: str
    description: str = ""
    parameters: Nullable[dict[str, Any]] = Field(None, description="A JSON Schema.")
    result: Any = Field("", description="What every call gets back.")


class AttachmentJson(_Closed):
    """A picture, a PDF or a text file. Its type, hash and changes are worked out whenever it is read."""

    path: str = Field(min_length=1, description="Relative to the workspace.")
    name: str = ""
    media_type: str = ""
    sha256: str = ""
    crop: tuple[Share, Share, Share, Share] | None = Field(
        None, description="The shares of a picture that are cut from its left, top, right and bottom."
    )
    rotation: int = Field(0, description="Clockwise, in degrees.")
    changes: tuple[str, ...] = Field((), description="How what is sent differs from the file.")


class InputJson(_Closed):
    """All that the model sees."""

    system_prompt: str | None = None
    conversation: Nullable[list[TurnJson]] = Field(None, description="The turns before the question.")
    user_input: str | None = Field(None, description="The question. Only a problem folder can replace it.")
    attachments: Nullable[list[str | AttachmentJson]] = Field(
        None, description="What goes with the question. A path alone will do."
    )
    passage: str | None = Field(None, description="Text that the question is about, placed before it.")
    options: Nullable[Annotated[list[str], Field(max_length=26)]] = Field(
        None, description="Lettered from A under the question. expected gives the right letters."
    )
    variables: Nullable[dict[str, str]] = Field(
        None, description="What a prompt version or an app fills {{name}} with."
    )
    next_turns: Nullable[list[Annotated[str, Field(min_length=1)]]] = Field(
        None, description="Further questions. Each is asked after the model's own reply to the last."
    )
    tools: Nullable[list[ToolJson]] = None


class SharedRuleJson(_Closed):
    id: str = Field(pattern="^[IN][1-9][0-9]*$")
    text: str
    weight: Nullable[Weight] = None
    source: str = Field(min_length=1, description="The rule set: rubrics/<source>.toml.")


class EvaluationJson(_Closed):
    """The rules, which the model never sees."""

    must_include: Nullable[Rules] = Field(default=None, description="Rules I1, I2 and so on.")
    must_not_include: Nullable[Rules] = Field(default=None, description="Rules N1, N2 and so on.")
    score_weights: Nullable[dict[str, Weight] | list[Weight]] = Field(
        default=None,
        description="By rule id. A must-include rule weighs 1 by default. "
        "A must-not rule with a weight is a deduction, and without one a veto.",
    )
    pass_score: Annotated[Percent | str | None, BeforeValidator(_spelled(float | str | None, float, int))] = (
        Field(
            default=None,
            description='From 0 to 100, the default. A number up to 1 is a fraction, so one percent is "1%".',
        )
    )
    background: str | None = Field(default=None, description="Shown to the judge only.")
    shared_rules: tuple[SharedRuleJson, ...] = Field(
        default=(), description="What shared rule sets added, numbered after the case's own rules."
    )


class CodeTestJson(_Open):
    """Any other key is ignored, with a warning."""

    input: str
    output: str
    visible: Flag = Field(False, description="Shown to the model as an example.")


class CodingJson(_Closed):
    """How a program is tested. It needs tests, asserts or a problem."""

    language: str = "python"
    tests: tuple[CodeTestJson, ...] = ()
    asserts: str = Field("", description="Python assert lines.")
    problem: str | None = Field(None, description="A folder or zip, relative to the workspace.")
    problem_hash: str | None = Field(None, description="Worked out again whenever the bank is read.")
    repository: Flag = Field(False, description="The answer is a diff, not a program.")
    time_limit_ms: Nullable[Limit] = None
    memory_limit_mb: Nullable[Limit] = None
    tolerance: Nullable[Tolerance] = None
    any_language: Flag = Field(False, description="The language is only a default, which a run may replace.")


class ExecutionJson(_Open):
    run: int = Field(ge=1)
    run_id: str = ""
    sample: int = Field(1, ge=1)
    model: str
    prompt_version: str | None
    environment: str | None = None
    mode: str = ""
    score: Percent
    passed: bool
    failure_reason: str | None
    tested_at: datetime


class ReviewJson(_Open):
    run: int | None = None
    run_id: str = ""
    sample: int = 1
    verdict: str | None = None
    category: str | None = None
    note: str | None = None
    reviewer: str | None = None
    reviewed_at: datetime | None = None


def _history(entries: Any) -> PlainValidator:
    """An entry that does not fit its model is no reason to refuse a case: the bank's reader mends it."""

    def check(value: Any) -> None:
        if value is not None and not (
            isinstance(value, list) and all(isinstance(each, dict) for each in value)
        ):
            raise ValueError("Write a list of entries")

    return PlainValidator(check, json_schema_input_type=entries)


class CaseJson(_Open):
    """A key that is not listed here is kept as metadata."""

    format: Annotated[Literal[1], BeforeValidator(_spelled(int, int))] = Field(
        1, description="This format's version."
    )
    id: Label = Field(None, description="Unique in the bank. Without one, it comes from the question.")
    domain: str | None = None
    input: InputJson
    expected: str | None = Field(
        None,
        description="The wanted answer or behaviour; in a coding case, the reference solution. "
        "Otherwise, when must_include is empty, agreeing with it is rule I1.",
    )
    evaluation: Nullable[EvaluationJson] = None
    coding: Nullable[CodingJson] = None
    failure_category: str | None = Field(
        None,
        description="The Bloom category of a failure, where neither a colleague nor the judge gives one.",
        examples=[*CATEGORIES, "Relations/semantic", "Relations/logical", "Relations/temporal"],
    )
    tags: Nullable[tuple[str, ...]] = None
    difficulty: Label = None
    enabled: Nullable[Flag] = True
    private: Nullable[Flag] = None
    published_at: str | None = Field(None, json_schema_extra={"format": "date"})
    bad_answer: str | None = Field(
        None, description="An answer known to be wrong. No model under test sees it."
    )
    parent: str | None = Field(None, description="The id of the case that a synthetic one was drafted from.")
    metadata: Nullable[dict[str, Any]] = Field(
        None, description="The bank's other columns. No model sees them."
    )
    execution_history: Annotated[Any, _history(list[ExecutionJson] | None)] = Field(
        None, description="The graders' verdicts, oldest first. It only ever grows."
    )
    reviews: Annotated[Any, _history(list[ReviewJson] | None)] = Field(
        None, description="Colleagues' marks, oldest first."
    )


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        """Other schemas may refer to `#/$defs/case`, so these names stay."""
        name = super().normalize_name(name).removesuffix("Json")
        return {"SharedRule": "shared_rule", "CodeTest": "test"}.get(name, name.lower())


def bank_schema() -> dict[str, Any]:
    cases = TypeAdapter(list[CaseJson]).json_schema(schema_generator=_Generator)
    for model in cases["$defs"].values():
        del model["title"]
    return {
        "$schema": _Generator.schema_dialect,
        "title": "casebook bank",
        "description": "A list of cases, as in cases/<bank>.json, or one case.",
        "if": {"type": "array"},
        "then": {"items": cases["items"]},
        "else": cases["items"],
        "$defs": cases["$defs"],
    }


def validate_case(data: dict[str, Any], place: str) -> CaseJson:
    """jsonschema is far slower than the models, so it checks only the parts of a case that they refuse."""
    try:
        return CaseJson.model_validate(data)
    except ValidationError as error:
        refused = error.errors()
    keys = {each["loc"][0] for each in refused}
    parts: dict[str, Any] = {"input": {}} if "input" in data else {}
    parts |= {key: value for key, value in data.items() if key in keys}
    causes = list(_causes(_validator().iter_errors(parts))) or [
        f"{_path(each['loc'])}: {each['msg'].removeprefix('Value error, ')}." for each in refused
    ]
    raise CasebookError(*(f"{place}: {cause} {_SEE}" for cause in dict.fromkeys(causes)))


@cache
def _validator() -> "jsonschema.Draft202012Validator":
    import jsonschema

    return jsonschema.Draft202012Validator(bank_schema())


def _causes(errors: Iterable[Any]) -> Iterator[str]:
    for error in errors:
        path, rule, wanted = list(error.absolute_path), error.validator, error.validator_value
        if deeper := [each for each in error.context if each.validator != "type" or each.relative_path]:
            yield from _causes(deeper)  # the value is of an allowed type, and something in it is wrong
        elif rule == "required":
            yield from (
                f"{_path([*path, key])} is missing. Add it." for key in wanted if key not in error.instance
            )
        elif rule == "additionalProperties":
            known = error.schema["properties"]
            for key in (key for key in error.instance if key not in known):
                yield f'{_path(path)} has the unknown key "{excerpt(key, 40)}". Use {", ".join(known)}.'
        else:
            if rule in ("type", "anyOf"):
                types = (each.validator_value for each in error.context or [error])
                fix = f"Write {' or '.join(_TYPE_WORDS[each] for each in types if each != 'null')}."
            else:
                fix = _FIXES.get(rule, "Write {}.").format(", ".join(wanted) if rule == "enum" else wanted)
            yield f"{_path(path)} is {excerpt(json.dumps(error.instance, ensure_ascii=False), 40)}. {fix}"


def _path(steps: Iterable[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{excerpt(step, 40)}" for step in steps)[1:]


if __name__ == "__main__":
    print(json.dumps(bank_schema(), indent=2))
