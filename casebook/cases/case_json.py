"""A case as the JSON object that cases/case.schema.json describes, and back."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from casebook.cases import values
from casebook.cases.attachment import Attachment, NewAttachment
from casebook.cases.case import Case, CodeTest, Coding, Rule, whole_question
from casebook.cases.ids import derived_id, parse_id
from casebook.cases.rule_text import check_rules, make_rule, split_weight
from casebook.cases.tools import tools_from_json, tools_to_json
from casebook.errors import CasebookError
from casebook.prompts import Message, ScriptedTool
from casebook.text import excerpt, tidy_number

if TYPE_CHECKING:
    from casebook.cases.case_schema import CaseJson, CodingJson, EvaluationJson, SharedRuleJson

FORMAT = 1
HISTORY_KEYS = ("execution_history", "reviews")

T = TypeVar("T")


def to_json(case: Case) -> dict[str, Any]:
    """The case without its history. Keys beyond the core ones appear only when they hold something."""
    question: dict[str, Any] = {"system_prompt": case.system_prompt}
    if case.conversation:
        question["conversation"] = [{"role": t.role, "content": t.content} for t in case.conversation]
    if case.passage_length:
        question["passage"] = case.passage
    question["user_input"] = case.stem
    if case.options:
        question["options"] = list(case.options)
    if case.variables:
        question["variables"] = dict(case.variables)
    if case.attachments:
        question["attachments"] = [_attachment_json(each) for each in case.attachments]
    if case.next_turns:
        question["next_turns"] = list(case.next_turns)
    if case.tools:
        question["tools"] = tools_to_json(case.tools)
    optional = {
        "coding": case.coding and {"language": case.coding.language, **_coding_json(case.coding)},
        "failure_category": case.failure_category,
        "tags": list(case.tags) or None,
        "difficulty": case.difficulty,
        "enabled": None if case.enabled else False,
        "private": case.private,
        "published_at": case.published_at and case.published_at.isoformat(),
        "bad_answer": case.bad_answer or None,
        "parent": case.parent,
        "metadata": dict(case.metadata) or None,
    }
    return {
        "format": FORMAT,
        "id": case.id,
        "domain": case.domain,
        "input": question,
        "expected": case.expected,
        "evaluation": _evaluation_json(case),
        **{key: value for key, value in optional.items() if value is not None},
    }


def _attachment_json(attachment: Attachment) -> Any:
    recorded = attachment.without_data() if isinstance(attachment, NewAttachment) else attachment
    return msgspec.json.decode(msgspec.json.encode(recorded))


def _coding_json(coding: Coding) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(coding)
    for worked_out in ("terms", "points_hash", "hashed_as"):
        fields.pop(worked_out, None)
    return fields | {"tests": list(fields["tests"])} if coding.tests else fields


def _evaluation_json(case: Case) -> dict[str, Any]:
    rules = case.must_include + case.must_not_include
    own = [rule for rule in rules if rule.source is None]
    score = case.pass_score
    evaluation = {
        "must_include": [rule.text for rule in own if not rule.forbids],
        "must_not_include": [rule.text for rule in own if rule.forbids],
        "score_weights": {
            rule.id: 1 if rule.weight is None else tidy_number(rule.weight)
            for rule in own
            if rule.weight is not None or not rule.forbids
        },
        "pass_score": values.format_pass_score(score) if 0 < score <= 1 else tidy_number(score),
    }
    if case.background:
        evaluation["background"] = case.background
    if len(own) < len(rules):
        evaluation["shared_rules"] = [
            msgspec.to_builtins(Rule(rule.id, rule.text, rule.weight, rule.source))
            for rule in rules
            if rule.source is not None
        ]
    return evaluation


def from_json(data: object, place: str, ignored: list[tuple[str, str]] | None = None) -> Case:
    """Read one case. Its unknown keys become metadata, and those of a turn or a test go into `ignored`."""
    from casebook.cases.case_schema import validate_case

    if not isinstance(data, dict):
        raise CasebookError(f'{place} is not a case. Write {{"input": {{"user_input": "…"}}, …}}.')
    version = data.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise CasebookError(
            f"{place} is in format {version}, and this casebook reads up to {FORMAT}. Upgrade casebook."
        )
    form = validate_case(data, place)
    if ignored is not None:
        for path, parts in (
            ("input.conversation", form.input.conversation),
            ("coding.tests", form.coding and form.coding.tests),
        ):
            ignored += ((path, key) for part in parts or () for key in part.model_extra or ())
    return _CaseBuilder(form, place).case()


def _coding(form: "CodingJson") -> Coding:
    tests = tuple(CodeTest(test.input, test.output, test.visible) for test in form.tests)
    fields: dict[str, Any] = vars(form) | {"tests": tests}
    fields["any_language"] |= "language" not in form.model_fields_set
    return Coding(**fields)


class _CaseBuilder:
    """Gathers all of one case's problems before it gives up."""

    def __init__(self, form: "CaseJson", place: str) -> None:
        self.form = form
        self.place = place
        self.problems: list[str] = []

    def case(self) -> Case:
        form = self.form
        evaluation = form.evaluation
        question = form.input.user_input or ""
        problem = form.coding.problem if form.coding else None
        if not question.strip() and not problem and not form.input.attachments:
            self.problems.append(f"{self.place}: input.user_input is blank. Write the question there.")
        conversation = tuple(Message(turn.role, turn.content) for turn in form.input.conversation or ())
        must_include, must_not_include = self.rules(evaluation) if evaluation else ((), ())
        pass_score = self.parse(
            "evaluation.pass_score", evaluation.pass_score if evaluation else None, values.parse_pass_score
        )
        passage, options = form.input.passage or "", tuple(form.input.options or ())
        question = whole_question(question, passage, options)
        case = Case(
            id=self.parse("id", form.id, parse_id) or derived_id(question or problem or "", conversation),
            user_input=question,
            passage_length=len(passage),
            options=options,
            variables=form.input.variables or {},
            background=(evaluation and evaluation.background) or "",
            system_prompt=form.input.system_prompt or "",
            conversation=conversation,
            attachments=tuple(
                Attachment(each) if isinstance(each, str) else Attachment(**vars(each))
                for each in form.input.attachments or ()
            ),
            next_turns=tuple(form.input.next_turns or ()),
            tools=self.tools(),
            expected=form.expected if form.expected and not form.expected.isspace() else "",
            must_include=must_include,
            must_not_include=must_not_include,
            pass_score=100 if pass_score is None else pass_score,
            coding=_coding(form.coding) if form.coding else None,
            failure_category=self.parse(
                "failure_category", form.failure_category, values.parse_failure_category
            ),
            domain=form.domain or None,
            tags=form.tags or (),
            difficulty=self.parse("difficulty", form.difficulty, str),
            enabled=form.enabled is not False,
            private=form.private,
            published_at=self.parse("published_at", form.published_at, values.parse_date),
            bad_answer=form.bad_answer or "",
            parent=form.parent or None,
            metadata={
                key: value if isinstance(value, str) else msgspec.json.encode(value).decode()
                for key, value in ((form.model_extra or {}) | (form.metadata or {})).items()
                if value is not None
            },
        )
        if self.problems:
            raise CasebookError(*self.problems)
        return case

    def tools(self) -> tuple[ScriptedTool, ...]:
        try:
            return tools_from_json([vars(tool) for tool in self.form.input.tools or ()])
        except CasebookError as error:
            self.problems.append(f"{self.place}, input.tools: {error}")
            return ()

    def parse(self, key: str, value: str | float | None, parser: Callable[[str], T]) -> T | None:
        if value is None or value == "":
            return None
        try:
            return parser(str(value))
        except CasebookError as error:
            self.problems.append(f'{self.place}: {key} is "{excerpt(str(value))}". {error}')
            return None

    def rules(self, evaluation: "EvaluationJson") -> tuple[tuple[Rule, ...], tuple[Rule, ...]]:
        given = evaluation.score_weights or {}
        weights = dict(given) if isinstance(given, dict) else {f"I{n}": w for n, w in enumerate(given, 1)}
        shared = evaluation.shared_rules
        must_include = self.side("must_include", "I", evaluation.must_include or [], weights, shared)
        must_not = self.side("must_not_include", "N", evaluation.must_not_include or [], weights, shared)
        if self.form.expected and not any(rule.weight for rule in must_not):
            weights.pop("I1", None)  # agreeing with `expected` is I1, and alone its weight changes nothing
        if weights:
            self.problems.append(
                f'{self.place}: evaluation.score_weights has "{excerpt(next(iter(weights)))}", which is not '
                "one of its rules. Name the must_include rules I1, I2… and the must_not_include rules N1, N2…"
            )
        return must_include, must_not

    def side(
        self,
        key: str,
        letter: str,
        texts: list[str],
        weights: dict[str, float],
        shared: tuple["SharedRuleJson", ...],
    ) -> tuple[Rule, ...]:
        """One side's rules, whose weights are taken out of `weights`."""
        ids = [f"{letter}{number}" for number in range(1, len(texts) + 1)]
        given = [weights.pop(rule_id, None) for rule_id in ids]
        try:
            rules = [
                make_rule(rule_id, *(split_weight(text) if weight is None else (text, weight)))
                for rule_id, text, weight in zip(ids, texts, given, strict=True)
            ]
            check_rules(rules)
            rules += [make_rule(r.id, r.text, r.weight, r.source) for r in shared if r.id[0] == letter]
        except CasebookError as error:
            self.problems.append(f"{self.place}, evaluation.{key}: {error}")
            return ()
        return tuple(rules)
