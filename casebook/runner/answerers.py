"""How each mode gets a case's answer. The model's side is handed a prompt, and never the case."""

from collections.abc import Awaitable, Callable
from functools import partial

from casebook.cases.case import Case
from casebook.history.records import RunHeader
from casebook.programs.explanations import explain
from casebook.prompts import Attempt, Prompt
from casebook.runner.services import Services
from casebook.targets import model as single
from casebook.targets.repair import repair

Answerer = Callable[[Case, Prompt], Awaitable[Attempt]]


def answerer_for(header: RunHeader, services: Services) -> Answerer:
    asking = header.asking
    if asking.agent:
        from casebook.runner.agents import Agents

        return Agents(header, services).outside(asking.agent)
    model = services.pool.open(asking.model)
    bench = services.bench(header.grading)

    async def try_visible(case: Case, reply: str) -> str | None:
        result = await bench.test(case, reply, visible_only=True)
        return None if result.accepted else explain(result)

    async def answer(case: Case, prompt: Prompt) -> Attempt:
        if asking.mode == "model" or not case.coding:
            return await single.answer(prompt, model, asking.sampling)
        if asking.mode == "agent":
            from casebook.runner.agents import Agents

            return await Agents(header, services).built_in(model, case, prompt)
        await try_visible(case, "")  # a missing sandbox or a changed problem shows before a call is paid for
        return await repair(
            prompt, model, asking.sampling, attempts=asking.attempts, try_visible=partial(try_visible, case)
        )

    return answer
