"""Every option of a run, declared once.

The flags, the keyword arguments of `Workspace`, `[run]` in casebook.toml and the reference all derive from
these groups. A function takes the group that it needs. `planning/option_precedence.py` settles the values.
"""

import os
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, Protocol, TypedDict, cast, runtime_checkable

from msgspec import Meta, Struct
from msgspec.structs import replace

from casebook.errors import CasebookError
from casebook.sandbox.protocol import Backend
from casebook.text import storable, suggestion
from casebook.validation import convert

Mode = Literal["model", "repair", "agent"]
JudgeCalls = Literal["per-answer", "per-rule"]
SCENARIOS = ("code-generation", "self-repair", "test-output", "code-execution")
Names = str | list[str]
Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]


class Option(Struct, frozen=True):
    help: str
    metavar: str | None = None
    default: object = None
    parse: Callable[[Any], object] | None = None  # from the ways that people write it
    path: bool = False  # in casebook.toml, it starts from the workspace
    mode: Mode | None = None  # the only mode in which it means anything
    replaces: tuple[str, ...] = ()  # what its flag voids in the stored run and in casebook.toml
    not_in_toml: str | None = None  # the reason, and what to do instead
    consent: bool = False  # it holds for one command, and is never remembered
    plain_type: Any = None  # these two are filled in from the annotation
    constraints: tuple[object, ...] = ()

    @property
    def described(self) -> str:
        return self.help if self.default is None else f"{self.help} Default: {self.default}."


@runtime_checkable
class _FromNumpy(Protocol):
    """A column of a table, or one of its numbers."""

    def tolist(self) -> object: ...


def _rate(value: object) -> float:
    text = str(value).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    rate = round(number / 100, 12) if text.endswith("%") or number > 1 else number
    if not 0 <= rate <= 1:
        raise ValueError(f'"{text}" is not a rate. Write it as 0.8, 80 or 80%.')
    return rate


_OWN_TABLE = (
    "does not go under [run]. Give the model a table of its own, [models.NAME], with model, api_base and "
    "api_key_env, so that no other model can reach its endpoint."
)
_UNASKED = (
    "would run a program unconfined without anyone asking for it. Remove the line, and give "
    "--allow-unconfined when you mean it."
)
_API_KEY = "The variable that holds that endpoint's API key."
_OTHER_TARGETS = ("model", "repeat", "agent", "mode", "answers", "answers_column", "work_trees")


class MapOptions(TypedDict, total=False):
    map: Annotated[
        dict[str, str], Option("Say what a header, or a column's letter, means.", '"HEADER=column"')
    ]


class LayoutOptions(MapOptions, total=False):
    tab: Annotated[Names, Option("Read cases from this tab only.", "NAME")]


class RememberOptions(LayoutOptions, total=False):
    remember: Annotated[
        bool,
        Option(
            "Save --map and --tab for this bank in casebook.toml.",
            not_in_toml="is a flag, which writes in this file. Remove the line.",
        ),
    ]


class FilterOptions(TypedDict, total=False):
    case: Annotated[Names, Option("Only this case.", "ID")]
    domain: Annotated[Names, Option("Only cases of this domain.", "NAME")]
    tag: Annotated[Names, Option("Only cases with this tag.", "NAME")]
    suite: Annotated[str, Option("A freshness view, such as fresh-90d, or a suite of casebook.toml.", "NAME")]
    limit: Annotated[Count, Option("Only the first N cases.", "N")]


class SelectionOptions(FilterOptions, LayoutOptions, total=False):
    frozen: Annotated[str, Option("Use a version that `casebook freeze` made.", "NAME")]


class EndpointOptions(TypedDict, total=False):
    api_base: Annotated[
        str,
        Option(
            "The models' endpoint. Only peers judge there.",
            "URL",
            replaces=("api_key_env",),
            not_in_toml=_OWN_TABLE,
        ),
    ]
    api_key_env: Annotated[str, Option(_API_KEY, "VARIABLE", not_in_toml=_OWN_TABLE)]


class PromptOptions(TypedDict, total=False):
    prompt_version: Annotated[Names, Option("A version on the Prompts tab, or else a label.", "VERSION")]


class ModeOptions(TypedDict, total=False):
    mode: Annotated[
        Mode, Option("One reply, retries with feedback from visible tests, or a tool loop.", default="model")
    ]
    attempts: Annotated[Count, Option("Replies to a case in repair mode.", "N", 3, mode="repair")]
    agent: Annotated[
        str,
        Option(
            "An external agent of casebook.toml. Implies agent mode.",
            "NAME",
            mode="agent",
            replaces=("mode",),
        ),
    ]
    budget_steps: Annotated[Count, Option("An agent's replies to a case.", "N", 30, mode="agent")]
    budget_cost: Annotated[Positive, Option("What an agent may spend on a case.", "USD", mode="agent")]
    budget_seconds: Annotated[
        float, Meta(gt=0, le=604_800), Option("An agent's time for a case.", "SECONDS", 900, mode="agent")
    ]


class _ModelOption(TypedDict, total=False):
    model: Annotated[Names, Option("A model's name, as PROVIDER/MODEL, an alias or an app.", "NAME")]


class _EnvironmentOption(TypedDict, total=False):
    environment: Annotated[str, Option("Where the model runs, as a label for comparisons.", "LABEL")]


class ModelOptions(
    _ModelOption, EndpointOptions, PromptOptions, ModeOptions, _EnvironmentOption, total=False
):
    pass


class CodingOptions(TypedDict, total=False):
    language: Annotated[str, Option("For coding cases that name no language. Default: python.", "L")]
    upstream_prompt: Annotated[
        str,
        Option("Ask LiveCodeBench's cases in its own words: its checkout, or a file.", "PATH", path=True),
    ]


class StopOptions(TypedDict, total=False):
    stop_at_first_failure: Annotated[bool, Option("Run none of a program's tests after one has failed.")]


class SuppliedOptions(TypedDict, total=False):
    answers: Annotated[
        str,
        Option(
            'Grade supplied answers: JSON Lines of {"id", "answer"}.',
            "FILE",
            path=True,
            replaces=_OTHER_TARGETS,
        ),
    ]
    answers_column: Annotated[
        str, Option("Grade supplied answers from this column of the bank.", "NAME", replaces=_OTHER_TARGETS)
    ]
    work_trees: Annotated[
        str,
        Option(
            "Grade the folders of `export --format worktrees`.",
            "DIR",
            path=True,
            mode="agent",
            replaces=_OTHER_TARGETS,
        ),
    ]


class TargetOptions(ModelOptions, SuppliedOptions, total=False):
    pass


class _RepeatOption(TypedDict, total=False):
    repeat: Annotated[Count, Option("Ask each case N times.", "N", 1)]


class SamplingOptions(_RepeatOption, total=False):
    temperature: Annotated[Amount, Option("For answers, not for judging. Default: none is sent.", "T")]
    max_tokens: Annotated[Count, Option("The longest answer. Default: none is sent.", "N")]


class JudgeCallOptions(TypedDict, total=False):
    judge_api_base: Annotated[
        str,
        Option(
            "The judges' endpoint. Models never use it.",
            "URL",
            replaces=("judge_api_key_env",),
            not_in_toml=_OWN_TABLE,
        ),
    ]
    judge_api_key_env: Annotated[str, Option(_API_KEY, "VARIABLE", not_in_toml=_OWN_TABLE)]
    judge_calls: Annotated[
        JudgeCalls, Option("One judge call for each answer, or for each rule.", default="per-answer")
    ]


class _JudgeOption(TypedDict, total=False):
    judge: Annotated[
        Names,
        Option(
            "A model, an app that is a command, `local`, `external`, or in a run `peers`.",
            "NAME",
            replaces=("judge_api_base", "judge_api_key_env"),
        ),
    ]


class JudgeOptions(_JudgeOption, JudgeCallOptions, total=False):
    pass


class JudgingOptions(JudgeOptions, total=False):
    sandbox: Annotated[Backend, Option("Where code runs. `auto` never picks `none`.", default="auto")]


class _SpendOptions(TypedDict, total=False):
    concurrency: Annotated[int, Meta(ge=1, le=4096), Option("Requests in flight, judges' included.", "N", 8)]
    max_cost: Annotated[Amount, Option("Stop before spending more than this.", "USD")]


class CallLimitOptions(_SpendOptions, total=False):
    timeout: Annotated[Positive, Option("The wait for a reply, or for more of a stream.", "SECONDS", 900)]
    allow_unconfined: Annotated[
        bool,
        Option(
            "Let an app's command or function run on this machine, from now until its table changes. Or, "
            "this once, an agent with confined = false, whose run is labelled unblinded.",
            not_in_toml=_UNASKED,
            consent=True,
        ),
    ]


class LimitOptions(CallLimitOptions, total=False):
    cluster: Annotated[str, Option("Test programs on a Dask cluster. `local` starts one here.", "ADDRESS")]
    jobs: Annotated[int, Meta(ge=1, le=4096), Option("Programs tested at once. Default: one a core.", "N")]


class ThresholdOptions(TypedDict, total=False):
    min_pass_rate: Annotated[
        float, Option("Exit with 1 below this pass rate: 0.8, 80 or 80%.", "R", parse=_rate)
    ]
    fail_on_regression: Annotated[bool, Option("Exit with 1 if a case broke.")]


class GateOptions(ThresholdOptions, total=False):
    baseline: Annotated[int | str, Option("The run to compare with. Default: the model's run before.", "RUN")]


class OutputOptions(TypedDict, total=False):
    scores: Annotated[
        str,
        Option(
            "The workbook that gets the score tab. Default: the bank, or else <bank>.scores.xlsx.",
            "FILE",
            path=True,
            replaces=("no_tab",),
        ),
    ]
    no_tab: Annotated[bool, Option("Add no score tab.")]


# What each command takes.


class RunOptions(
    TargetOptions,
    JudgingOptions,
    SamplingOptions,
    SelectionOptions,
    RememberOptions,
    OutputOptions,
    LimitOptions,
    GateOptions,
    CodingOptions,
    StopOptions,
    total=False,
):
    pass


class RegradeOptions(
    JudgingOptions,
    FilterOptions,
    LayoutOptions,
    OutputOptions,
    LimitOptions,
    GateOptions,
    StopOptions,
    total=False,
):
    pass


class RoyaleOptions(
    ModelOptions,
    JudgingOptions,
    SamplingOptions,
    SelectionOptions,
    OutputOptions,
    LimitOptions,
    CodingOptions,
    StopOptions,
    total=False,
):
    pass


class RelayOptions(
    PromptOptions,
    _EnvironmentOption,
    _RepeatOption,
    JudgingOptions,
    SelectionOptions,
    OutputOptions,
    LimitOptions,
    GateOptions,
    CodingOptions,
    total=False,
):
    pass


class CompareOptions(ThresholdOptions, LimitOptions, total=False):
    pass


class _CutoffOption(TypedDict, total=False):
    model: Annotated[Names, Option("A model whose cut-off `--suite post-cutoff` goes by.", "NAME")]


class CheckOptions(RememberOptions, JudgingOptions, FilterOptions, _CutoffOption, LimitOptions, total=False):
    pass


class CalibrateOptions(JudgeCallOptions, CallLimitOptions, total=False):
    pass


class ExportOptions(PromptOptions, SelectionOptions, _CutoffOption, CodingOptions, total=False):
    pass


class DraftOptions(EndpointOptions, _SpendOptions, total=False):
    timeout: Annotated[Positive, Option("The wait for a reply, or for more of a stream.", "SECONDS", 900)]


class GenerateOptions(FilterOptions, DraftOptions, total=False):
    pass


@cache
def options_of(*groups: Any) -> dict[str, Option]:
    """The declarations in these groups, by name."""
    return {
        name: replace(hint.__metadata__[-1], plain_type=hint.__origin__, constraints=hint.__metadata__[:-1])
        for group in groups
        for name, hint in group.__annotations__.items()
    }


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def names(value: Names | None) -> list[str]:
    """One name or several, each once."""
    return [value] if isinstance(value, str) else list(dict.fromkeys(value or ()))


def one_version(options: PromptOptions) -> str | None:
    versions = names(options.get("prompt_version"))
    if len(versions) > 1:
        raise CasebookError("Only `casebook run` takes several prompt versions. Give one --prompt-version.")
    return versions[0] if versions else None


def has_supplied_answers(options: SuppliedOptions) -> bool:
    return any(name in options for name in options_of(SuppliedOptions))


def only(options: Mapping[str, object], *groups: Any) -> RunOptions:
    """Those of `options` that are in these groups."""
    return cast(RunOptions, {name: value for name, value in options.items() if name in options_of(*groups)})


def check_options(options: Mapping[str, object], place: str = "The options") -> RunOptions:
    """Options from flags, Python or casebook.toml as their declared types, less those that are None."""
    declared = options_of(RunOptions)
    # An empty tuple names nothing, which for a filter is a choice, and for the rest is none.
    given = {
        name: _plain(value)
        for name, value in options.items()
        if value is not None and (not isinstance(value, tuple) or value or name in options_of(FilterOptions))
    }
    if unknown := [name for name in given if name not in declared]:
        raise CasebookError(
            *(f'{place}: "{name}" is not known.{suggestion(name, declared)}' for name in unknown)
        )
    for name, value in given.items():
        if parse := declared[name].parse:
            try:
                given[name] = parse(value)
            except ValueError as error:
                raise CasebookError(f"{place}, at {name}: {error}") from None
    return convert(given, RunOptions, place)


def _plain(value: object) -> object:
    if isinstance(value, str | os.PathLike):
        return storable(str(os.fspath(value)))
    if isinstance(value, _FromNumpy):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return dict(value)
    return [_plain(part) for part in value] if isinstance(value, tuple | list | set) else value
