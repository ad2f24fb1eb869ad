"""What a judge is given and what it says. It says only what is in the answer; code does the scoring."""

from typing import Literal, Protocol

from msgspec import Struct

from casebook.cases.case import Category, Rule
from casebook.prompts import Message, Turn, Usage

Retrieval = Literal["search_missed", "model_misread"]


class Submission(Struct, frozen=True):
    """An anonymous answer. The conversation ends with the user's first question.

    `turns` is given where there were several, or sources, or tool calls. `answer` is then all their replies.
    """

    conversation: tuple[Message, ...]
    answer: str
    expected: str
    rules: tuple[Rule, ...]
    turns: tuple[Turn, ...] = ()
    calls_seen: bool = False
    background: str = ""


class Finding(Struct, frozen=True, omit_defaults=True):
    """Whether the thing that a rule names is in the answer, for both kinds of rule."""

    id: str
    present: bool
    reason: str = ""
    quote: str = ""
    unsure: bool = False


class Opinion(Struct, frozen=True, omit_defaults=True):
    """One judge's findings on the rules that it was asked about."""

    judge: str
    findings: tuple[Finding, ...]
    category: Category | None = None
    usage: Usage = Usage()


class Judge(Protocol):
    @property
    def name(self) -> str: ...

    async def judge(self, submission: Submission) -> Opinion:
        """A finding for every rule of the submission, or a `Fault`."""
        ...


class RuleOutcome(Struct, frozen=True, omit_defaults=True):
    """A rule once code or the judges have decided it. `present` is None when a panel is tied."""

    id: str
    present: bool | None
    reason: str = ""
    quote: str = ""  # only ever text that code found in the answer
    unverified_quote: bool = False
    unsure: bool = False
    split: bool = False


class Assessment(Struct, frozen=True, omit_defaults=True):
    """The graders' verdict on one answer."""

    status: Literal["pass", "fail", "undecided"]
    score: float | None
    category: Category | None = None
    failure_reason: str | None = None
    needs_review: bool = False
    rules: tuple[RuleOutcome, ...] = ()
    judge_scores: dict[str, float] = {}  # each judge's own score, when there are several
    retrieval: Retrieval | None = None  # whose fault a failure is, where `retrieved:` rules tell
