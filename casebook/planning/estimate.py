"""What a run would ask and cost, worked out without a call."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from casebook.attachments.messages import ESTIMATED_TOKENS
from casebook.cases.case import Case
from casebook.history.records import AnswerConfig
from casebook.history.store import RunPlan
from casebook.models.model import ModelSpec
from casebook.models.prices import estimate_tokens
from casebook.prompts import Attempt, Prompt, Turn
from casebook.rubrics.judge_spec import CommandJudgeSpec, JudgeSpec
from casebook.rubrics.request import render
from casebook.runner.grading import submissions
from casebook.runner.peers import as_judged, judge_instructions
from casebook.runner.prompt_builder import prompt_for
from casebook.targets.model import TOOL_ROUNDS
from casebook.targets.spec import TargetSpec

ANSWER_TOKENS = 500
_FEEDBACK_TOKENS = 500
_VERDICT_TOKENS_PER_RULE = 60


class Estimate(Struct, frozen=True):
    """One run. An external agent's calls are unknown."""

    model: str
    cases: int
    model_calls: int | None
    judge_calls: int
    cost_usd: float | None
    judge_cost_usd: float | None
    at_most: bool = False  # the calls are the most that a loop of repairs or tools can make


def estimate(plan: RunPlan, root: Path) -> Estimate:
    answering, grading = plan.header.answering, plan.header.grading
    supplied = {(answer.case, answer.sample): answer.attempt for answer in plan.answers}
    answer_tokens = min(answering.sampling.max_tokens or ANSWER_TOKENS, ANSWER_TOKENS)
    asked: list[tuple[int, int]] = []  # the tokens in and out of each call
    judged: list[tuple[int, int]] = []
    for snapshot in plan.cases:
        case = snapshot.case
        for sample in range(1, snapshot.samples + 1):
            answer = supplied.get((case.id, sample))
            if answer is None and not answering.agent:
                asked += _calls(case, answering, root / grading.files, answer_tokens)
            for submission in submissions(
                as_judged(case, grading), answer or _blank(case), grading.judge_calls
            ):
                read = _tokens(render(judge_instructions(grading), submission))
                read += answer_tokens * (1 + len(case.next_turns)) * (answer is None)
                read += ESTIMATED_TOKENS * len(case.attachments)
                judged.append((read, _VERDICT_TOKENS_PER_RULE * len(submission.rules)))
    loops = answering.mode != "model" and any(snapshot.case.coding for snapshot in plan.cases)
    loops |= isinstance(answering.target, ModelSpec) and any(snapshot.case.tools for snapshot in plan.cases)
    loops |= any(_repairs_itself(snapshot.case) for snapshot in plan.cases)
    return Estimate(
        model=plan.header.model,
        cases=len(plan.cases),
        model_calls=None if answering.agent else len(asked),
        judge_calls=len(judged) * len(grading.judges),
        cost_usd=None if answering.agent or answering.app else _cost([answering.target], asked),
        judge_cost_usd=_cost(grading.judges, judged),
        at_most=bool(asked) and loops,
    )


def _blank(case: Case) -> Attempt:
    questions = (case.user_input, *case.next_turns) if case.next_turns else ()
    return Attempt("", turns=tuple(Turn(question, "") for question in questions))


def _calls(case: Case, answering: AnswerConfig, files: Path, answer_tokens: int) -> list[tuple[int, int]]:
    """Each call of a loop reads the replies before it again, and what came back from them."""
    attached, case = ESTIMATED_TOKENS * len(case.attachments), replace(case, attachments=())
    prompt = prompt_for(case, prompt_text=answering.prompt_text, template=answering.template, files=files)
    rounds = TOOL_ROUNDS if case.tools and isinstance(answering.target, ModelSpec) else 1
    turns = (
        answering.attempts
        if case.coding and answering.mode == "repair"
        else (1 + len(case.next_turns)) * rounds
    )
    turns += _repairs_itself(case) and answering.mode == "model"
    if case.coding and answering.budget:
        from casebook.runner.assignments import assignment_for

        prompt = Prompt(assignment_for(case, answering.template, files).job.asked(prompt))
        turns = answering.budget.steps
    opening = _tokens(prompt) + attached + (estimate_tokens(repr(case.tools)) if case.tools else 0)
    return [(opening + turn * (answer_tokens + _FEEDBACK_TOKENS), answer_tokens) for turn in range(turns)]


def _repairs_itself(case: Case) -> bool:
    return bool(case.coding and case.coding.terms and case.coding.terms.scenario == "self-repair")


def _tokens(prompt: Prompt) -> int:
    return sum(estimate_tokens(message.content) for message in prompt.messages)


def _cost(models: Sequence[TargetSpec | JudgeSpec], calls: list[tuple[int, int]]) -> float | None:
    if calls and any(isinstance(each, CommandJudgeSpec) for each in models):
        return None
    total = 0.0
    for model in (each for each in models if calls and isinstance(each, ModelSpec)):
        if model.price is None:
            return None
        total += sum(read * model.price.input + written * model.price.output for read, written in calls) / 1e6
    return round(total, 6)
