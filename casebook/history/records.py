"""The lines of a run's journal. They are a stored format: add fields with defaults, and rename none."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, Self, cast

import msgspec
from msgspec import UNSET, Struct, UnsetType, field

from casebook.bank.bank import Column
from casebook.cases.case import Case
from casebook.models.model import ModelSpec
from casebook.options import JudgeCalls, Mode, RunOptions, check_options, only
from casebook.programs.result import ProgramResult
from casebook.prompts import Attempt, Sampling, Usage
from casebook.rubrics.judge import Assessment, Opinion
from casebook.rubrics.judge_spec import LOCAL, CommandJudgeSpec, ExternalJudgeSpec, JudgeSpec, LocalJudgeSpec
from casebook.sandbox.protocol import Backend
from casebook.targets.agents.spec import AgentBudget, AgentSpec
from casebook.targets.spec import AppSpec, ExternalAgentSpec, Relay, SuppliedSpec, TargetSpec
from casebook.text import digest

Stage = Literal["answer", "test", "judge"]
GIVEN_UP = "No reply was brought back for it."  # why a relay was stopped
SampleKey = tuple[str, int]  # a case's id, and which of its repeats, from 1
# The lines of rubrics/judge.md on rules that are worded as failures. They only spell out what such a rule
# means, so a judge with them is the same judge as one in a run without them.
_CLARIFICATIONS = ("31028528b65670ef", "bb32f775de31d127")


class AnswerConfig(Struct, frozen=True, kw_only=True, dict=True):
    """How answers were got."""

    stored_target: dict[str, Any] = field(name="model")
    supplied: bool = field(default=False, name="ready")
    mode: Mode = "model"
    prompt_version: str | None = None
    prompt_text: str = ""
    environment: str | None = None
    sampling: Sampling = Sampling()
    template: str = ""  # the instructions round a coding problem
    attempts: int = 3
    budget: AgentBudget | None = None
    agent: AgentSpec | None = None
    unblinded: bool = False  # an agent that could not be confined might have read the key
    private: tuple[str, ...] = ()  # the workbooks that no mount may show an external agent

    @classmethod
    def of(cls, target: TargetSpec) -> Self:
        return cls(stored_target=msgspec.to_builtins(target), supplied=isinstance(target, SuppliedSpec))

    @cached_property
    def target(self) -> TargetSpec:
        if "app" in self.stored_target:
            return msgspec.convert(self.stored_target, AppSpec)
        kind = SuppliedSpec if self.supplied else ExternalAgentSpec if self.agent else ModelSpec
        return cast(TargetSpec, msgspec.convert(self.stored_target, kind))

    @property
    def app(self) -> dict[str, Any] | None:
        """The table of the app that answered, if one did."""
        return self.target.app if isinstance(self.target, AppSpec) else None

    @property
    def relay(self) -> Relay | None:
        return self.target.relay if isinstance(self.target, SuppliedSpec) else None

    @property
    def parameters(self) -> dict[str, Any]:
        return self.target.parameters if isinstance(self.target, ModelSpec) else {}

    @property
    def template_hash(self) -> str | None:
        return digest(self.template) if self.template else None


class GradingConfig(Struct, frozen=True, kw_only=True, dict=True):
    """How answers are graded."""

    stored_judges: tuple[dict[str, Any], ...] = field(default=(), name="judges")
    peers: bool = False
    judge_calls: JudgeCalls = "per-answer"
    instructions: str = ""
    sandbox: Backend = "auto"
    sandbox_image: str | None = None
    files: str = ""  # the folder of the workspace that problems' paths start from

    @cached_property
    def judges(self) -> tuple[JudgeSpec, ...]:
        return tuple(
            msgspec.convert(judge, CommandJudgeSpec)
            if "app" in judge
            else msgspec.convert(judge, ExternalJudgeSpec)
            if "stated" in judge
            else LocalJudgeSpec()
            if judge["model"] == LOCAL
            else msgspec.convert(judge, ModelSpec)
            for judge in self.stored_judges
        )

    @property
    def external(self) -> ExternalJudgeSpec | None:
        return next((judge for judge in self.judges if isinstance(judge, ExternalJudgeSpec)), None)

    @property
    def stated_judges(self) -> tuple[str, ...]:
        return self.external.stated if self.external else ()

    def with_stated(self, name: str) -> Self:
        """The external judge gives its name with its verdicts, after the header was written."""
        judges = (
            msgspec.to_builtins(judge.also(name)) if isinstance(judge, ExternalJudgeSpec) else stored
            for judge, stored in zip(self.judges, self.stored_judges, strict=True)
        )
        return msgspec.structs.replace(self, stored_judges=tuple(judges))

    @property
    def screening_only(self) -> bool:
        return LocalJudgeSpec() in self.judges

    @cached_property
    def identity(self) -> str:
        """Changes when the judging does. One model's name on two servers is two judges."""
        judges = sorted(
            msgspec.json.encode(
                judge.get("app") or [judge.get(key) for key in ("model", "api_base", "parameters")],
                order="sorted",
            )
            for judge in self.stored_judges
        )
        lines = [line for line in self.instructions.split("\n") if digest(line) not in _CLARIFICATIONS]
        return digest(judges, self.peers, self.judge_calls, "\n".join(lines))


class RunControls(Struct, frozen=True, kw_only=True):
    """The options that `resume` needs to finish a run as it began, and that have no bearing on verdicts."""

    concurrency: int = 8
    timeout: float = 300
    scores: str | None = None  # from the workspace, when it is not the default workbook
    no_tab: bool = False
    baseline: int | None = None
    min_pass_rate: float | None = None
    fail_on_regression: bool = False
    tab: tuple[str, ...] = ()  # `--tab` and `--map`, where they went beyond casebook.toml
    map: dict[str, str] = {}

    @classmethod
    def of(cls, options: Mapping[str, object]) -> Self:
        return msgspec.convert(options, cls)

    def options(self, *groups: Any) -> RunOptions:
        """Those that the run was given, of these groups."""
        given = {name: value for name, value in msgspec.to_builtins(self).items() if value}
        return check_options(only(given, *groups))


class RunHeader(Struct, frozen=True, kw_only=True, tag="run"):
    format: int
    id: str
    number: int
    command: str  # shared by the runs that one command started
    started_at: str
    casebook_version: str
    bank: str
    bank_version: str
    language: str
    cases: int
    selection: bool = False  # some of the bank's enabled cases were left out
    left_out: dict[str, int] = {}  # how many of the bank's cases are not in the run, by reason
    columns: tuple[Column, ...] | None = None  # None in a run from release 0.1.0, which knew no roles
    frozen: str | None = None
    regrade_of: int | None = None
    origin: int | None = None  # the run that first got a regrade's answers
    bank_folder: str | None = None  # from the workspace, which tells two banks of one name apart
    default_baseline: int | UnsetType | None = UNSET  # of a merged run: the one it had where it was made
    answering: AnswerConfig = field(name="asking")
    grading: GradingConfig
    controls: RunControls = field(name="conduct")

    @property
    def model(self) -> str:
        return self.answering.target.name

    @property
    def place_in_time(self) -> tuple[int, int]:
        """A regrade takes its source's place."""
        return (self.origin or self.number, self.number)


class CaseSnapshot(Struct, frozen=True, tag="case"):
    """A case as it was when the run began."""

    case: Case
    question_hash: str
    key_hash: str
    samples: int = 1


class _AboutSample(Struct, frozen=True, omit_defaults=True):
    case: str
    sample: int
    at: str


class Answer(_AboutSample, frozen=True, tag="answer"):
    attempt: Attempt
    prompt_hash: str | None = None
    batched: bool = False  # it was asked in one session with other questions


class TurnAnswered(_AboutSample, frozen=True, tag="turn"):
    """A relayed reply that further turns follow. The `Answer` comes with the last, and holds them all."""

    attempt: Attempt
    batched: bool = False


class Tested(_AboutSample, frozen=True, tag="tested"):
    result: ProgramResult


class Judged(_AboutSample, frozen=True, tag="judged"):
    """One call of one judge, kept apart so that `resume` never pays for it again."""

    opinion: Opinion
    stated: str = ""  # the name that an external judge gave


class Grade(_AboutSample, frozen=True, tag="grade"):
    assessment: Assessment


class FaultRecord(_AboutSample, frozen=True, tag="fault"):
    stage: Stage
    message: str
    reply: str | None = None
    usage: Usage | None = None


class Stopped(Struct, frozen=True, tag="stopped"):
    """Why the remaining cases were not asked."""

    at: str
    reason: str


JournalRecord = (
    RunHeader | CaseSnapshot | Answer | TurnAnswered | Tested | Judged | Grade | FaultRecord | Stopped
)
