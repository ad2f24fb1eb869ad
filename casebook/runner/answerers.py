"""How each mode gets a case's answer. The model's side is handed a prompt, and never the case."""

from collections.abc import Awaitable, Callable

from casebook.answering import single
from casebook.cases.case import Case
from casebook.history.records import Header
from casebook.prompts import Attempt, Prompt
from casebook.runner.services import Services

Answerer = Callable[[Case, Prompt], Awaitable[Attempt]]


def answerer_for(header: Header, services: Services) -> Answerer:
    asking = header.asking
    model = services.pool.open(asking.model)

    async def answer(case: Case, prompt: Prompt) -> Attempt:
        return await single.answer(prompt, model, asking.sampling)

    return answer
