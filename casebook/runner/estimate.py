"""What a run would ask and cost, worked out without a call."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from casebook.history.store import Plan
from casebook.models.model import ModelSpec
from casebook.models.prices import estimate_tokens
from casebook.prompts import Prompt
from casebook.rubrics.request import render
from casebook.runner.grading import submissions
from casebook.runner.prompting import prompt_for
from casebook.runner.services import LOCAL_JUDGE

ANSWER_TOKENS = 500
_VERDICT_TOKENS_PER_RULE = 60


class Estimate(Struct, frozen=True):
    """One run. In repair and agent mode the calls are the most that it can make."""

    model: str
    cases: int
    model_calls: int
    judge_calls: int
    cost_usd: float | None
    judge_cost_usd: float | None


def estimate(plan: Plan, root: Path) -> Estimate:
    asking, grading = plan.header.asking, plan.header.grading
    ready = {(answer.case, answer.sample): answer.attempt.text for answer in plan.answers}
    answer_tokens = min(asking.sampling.max_tokens or ANSWER_TOKENS, ANSWER_TOKENS)
    turns = {"model": 1, "repair": asking.attempts, "agent": asking.budget.steps if asking.budget else 1}
    asked: list[tuple[int, int]] = []  # the tokens in and out of each call
    judged: list[tuple[int, int]] = []
    for snapshot in plan.cases:
        case = snapshot.case
        for sample in range(1, snapshot.samples + 1):
            answer = ready.get((case.id, sample))
            if answer is None:
                prompt = prompt_for(
                    case, prompt_text=asking.prompt_text, template=asking.template, files=root / grading.files
                )
                calls = turns[asking.mode] if case.coding else 1
                asked += [(_tokens(prompt) + turn * answer_tokens, answer_tokens) for turn in range(calls)]
            for submission in submissions(case, answer or "", grading.judge_calls):
                read = _tokens(render(grading.instructions, submission)) + answer_tokens * (answer is None)
                judged.append((read, _VERDICT_TOKENS_PER_RULE * len(submission.rules)))
    return Estimate(
        model=plan.header.model,
        cases=len(plan.cases),
        model_calls=len(asked),
        judge_calls=len(judged) * len(grading.judges),
        cost_usd=_cost([asking.model], asked),
        judge_cost_usd=_cost([judge for judge in grading.judges if judge != LOCAL_JUDGE], judged),
    )


def _tokens(prompt: Prompt) -> int:
    return sum(estimate_tokens(message.content) for message in prompt.messages)


def _cost(models: Iterable[ModelSpec], calls: list[tuple[int, int]]) -> float | None:
    total = 0.0
    for model in models if calls else ():
        if model.price is None:
            return None
        total += sum(read * model.price.input + written * model.price.output for read, written in calls) / 1e6
    return round(total, 6)
