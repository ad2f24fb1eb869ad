"""A case: the prompt that a model sees, and the key that it never sees."""

import re
from datetime import date
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from casebook.cases.attachment import Attachment
from casebook.cases.choices import lettered, right_letters
from casebook.prompts import Message, ScriptedTool
from casebook.text import digest

Category = Literal["Facts", "Relations", "Procedures", "Meta"]
CATEGORIES: tuple[Category, ...] = ("Facts", "Relations", "Procedures", "Meta")
AGREES = "Agrees with the expected answer: "
CHOOSES = "Chooses the right option, and no other: "
MECHANICAL_PREFIXES = ("literal:", "regex:", "max_words:", "max_chars:")
APP_PREFIXES = ("calls:", "retrieved:", "json:", "json_schema:")
PYTHONS = ("python", "pypy")
_BY_CODE = (*MECHANICAL_PREFIXES, CHOOSES)
_TURN = re.compile(r"turn ([0-9]+): ")


class Rule(Struct, frozen=True, omit_defaults=True):
    """`I1`, `I2`… must be in the answer and `N1`, `N2`… must not.

    With no weight, a must-include rule weighs 1 and a must-not rule is a veto.
    `source` names the shared rule set that the rule came from.
    `turn N:` and the `APP_PREFIXES` count only if the rule is `extended`. History holds rules that start
    so and were judged as words, and those keep their meaning.
    """

    id: str
    text: str
    weight: float | None = None
    source: str | None = None
    extended: bool = False
    schema: str = ""  # what `json_schema:` names, so that a run or a frozen version needs no file

    @property
    def forbids(self) -> bool:
        return self.id.startswith("N")

    @property
    def mechanical(self) -> bool:
        """Code decides this rule, and no judge sees it."""
        if self.extended:
            return self.body.startswith(MECHANICAL_PREFIXES + APP_PREFIXES)
        return self.text.startswith(_BY_CODE)

    @property
    def turn(self) -> int | None:
        """The one reply that the rule is about, from 1."""
        found = _TURN.match(self.text) if self.extended else None
        return int(found[1]) if found else None

    @property
    def body(self) -> str:
        """The text without its turn."""
        return self.text.partition(": ")[2] if self.extended and self.turn is not None else self.text

    @property
    def kind(self) -> str | None:
        """The prefix of a mechanical rule, such as `literal`."""
        return self.body.partition(":")[0] if self.mechanical else None

    @property
    def argument(self) -> str:
        return self.body.partition(":")[2].strip()


class CodeTest(Struct, frozen=True, omit_defaults=True):
    input: str
    output: str
    visible: bool = False


class Terms(Struct, frozen=True, omit_defaults=True):
    """What a run settles for a coding case. None of it counts in the case's hashes."""

    language: str | None = None  # in place of the case's own
    time_limit_ms: int | None = None  # as it applies
    derived_ms: int | None = None  # the problem's derived limit, before the language's factor
    unmeasured: bool = False  # that limit is still to be derived
    time_factor: float = 1
    memory_factor: float = 1
    scenario: str | None = None
    stop_early: bool = False
    submission: str | None = None  # the jury's, to be tested in place of an answer


class Coding(Struct, frozen=True, omit_defaults=True):
    """How a program or a patch is tested. A limit of None means the problem's own, else the default."""

    language: str = "python"
    tests: tuple[CodeTest, ...] = ()
    asserts: str = ""
    problem: str | None = None  # a folder or zip, relative to the workspace
    problem_hash: str | None = None
    repository: bool = False  # the answer is a diff, not a program
    time_limit_ms: int | None = None
    memory_limit_mb: int | None = None
    tolerance: float | None = None
    any_language: bool = False  # nothing names a language, so a run may choose one
    terms: Terms | None = None
    points_hash: str | None = None  # only for a problem that declares points
    hashed_as: str | None = None  # stands for `language` in the question's hash

    @property
    def answer_language(self) -> str:
        return (self.terms and self.terms.language) or self.language


def whole_question(stem: str, passage: str, options: tuple[str, ...]) -> str:
    return (f"{passage}\n\n{stem}" if passage else stem) + (lettered(options) if options else "")


class Case(Struct, frozen=True, omit_defaults=True):
    """One row of a bank.

    `user_input` is the whole question, with its passage before it and its options under it, so that
    whatever shows, hashes or exports a question can leave neither out.
    """

    id: str
    user_input: str
    system_prompt: str = ""
    conversation: tuple[Message, ...] = ()
    expected: str = ""  # in a coding case, the reference solution
    must_include: tuple[Rule, ...] = ()
    must_not_include: tuple[Rule, ...] = ()
    pass_score: float = 100
    coding: Coding | None = None
    failure_category: str | None = None  # a Category, or one with its subtype: `Relations/temporal`
    domain: str | None = None
    tags: tuple[str, ...] = ()
    difficulty: str | None = None
    enabled: bool = True
    private: bool | None = None
    published_at: date | None = None
    bad_answer: str = ""  # an answer known to be wrong, kept for reference
    parent: str | None = None  # the case that a synthetic one was drafted from
    metadata: dict[str, str] = {}
    variables: dict[str, str] = {}  # the cells that a prompt version or an app names, by header
    next_turns: tuple[str, ...] = ()  # each is asked after the model's own reply to the last
    tools: tuple[ScriptedTool, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    passage_length: int = 0
    options: tuple[str, ...] = ()
    background: str = ""  # for the judge alone

    @property
    def passage(self) -> str:
        return self.user_input[: self.passage_length]

    @property
    def stem(self) -> str:
        """The question without its passage and its options."""
        start = self.passage_length and self.passage_length + len("\n\n")
        return self.user_input[start:].removesuffix(lettered(self.options))

    def asking(self, stem: str, passage: str = "", options: tuple[str, ...] = ()) -> "Case":
        """The case with another question."""
        whole = whole_question(stem, passage, options)
        return replace(self, user_input=whole, passage_length=len(passage), options=options)

    @property
    def choice(self) -> str:
        """The letters of the right options, where the answer is one choice among them."""
        is_quiz = self.options and not self.coding and not self.next_turns
        return right_letters(self.expected, self.options) if is_quiz else ""

    @property
    def rules(self) -> tuple[Rule, ...]:
        """Every rule to grade by. Agreeing with `expected` is `I1` when the row has no must-include rule."""
        stated = self.must_include + self.must_not_include
        if self.options and (choice := self.choice):
            text = CHOOSES + ", ".join(choice)
            if any(rule.source is None for rule in self.must_include):
                return (
                    *self.must_include,
                    Rule(f"I{len(self.must_include) + 1}", text),
                    *self.must_not_include,
                )
            return (Rule("I1", text), *stated)
        if not self.expected or self.coding or any(rule.source is None for rule in self.must_include):
            return stated
        last = f"turn {len(self.next_turns) + 1}: " if self.next_turns else ""
        return (Rule("I1", last + AGREES + " ".join(self.expected.split()), extended=bool(last)), *stated)

    @property
    def gradable(self) -> bool:
        """False for a draft."""
        return bool(self.coding or self.rules)

    @property
    def needs_judge(self) -> bool:
        return any(not rule.mechanical for rule in self.rules)

    @property
    def synthetic(self) -> bool:
        return self.parent is not None or "synthetic" in self.tags

    @property
    def question_hash(self) -> str:
        """The system prompt is left out: it is a variable of the run."""
        turns = [(turn.role, turn.content) for turn in self.conversation]
        # A part that a case does not use adds nothing, so that its hash stays as history has it.
        more = {
            "next_turns": self.next_turns,
            "tools": self.tools,
            "attachments": [each.identity for each in self.attachments],
        }
        used = [(name, part) for name, part in more.items() if part]
        language = self.coding and (self.coding.hashed_as or self.coding.language)
        return digest(turns, self.user_input, language, *used)

    @property
    def key_hash(self) -> str:
        rules = [
            (
                rule.id,
                rule.text,
                float(rule.weight) if rule.weight is not None else None if rule.forbids else 1.0,
                *([rule.schema] if rule.extended else []),
            )
            for rule in self.must_include + self.must_not_include
        ]
        background = [self.background] if self.background else []
        code = self.coding
        tests = code and (
            [(test.input, test.output, test.visible) for test in code.tests],
            (code.asserts, code.problem_hash, code.time_limit_ms, code.memory_limit_mb, code.tolerance),
            *([code.points_hash] if code.points_hash else []),
        )
        return digest(self.expected if self.rules else "", rules, float(self.pass_score), tests, *background)
