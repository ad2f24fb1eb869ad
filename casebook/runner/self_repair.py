"""Asking a coding case: once, or under LiveCodeBench's self-repair a second time if its program fails."""

from msgspec.structs import replace

from casebook.cases.case import Case
from casebook.cases.placeholders import filled
from casebook.errors import Fault
from casebook.history.records import RunHeader
from casebook.prompts import Attempt, Message, Prompt, Step, total_usage
from casebook.runner.services import Services
from casebook.targets.protocol import Target, TargetInput
from casebook.targets.trace import charged


async def answer_under_terms(
    target: Target, asked: TargetInput, case: Case, header: RunHeader, services: Services
) -> Attempt:
    coding, answering = case.coding, header.answering
    if coding is None or coding.terms is None:
        return await target.answer(asked)
    from casebook.problems.languages import load_languages, require_language
    from casebook.programs.self_repair import repair_request
    from casebook.programs.tester import UNMEASURED

    if coding.terms.unmeasured:
        raise Fault(UNMEASURED)
    if coding.terms.scenario != "self-repair" or answering.mode != "model":
        return await target.answer(asked)
    await asked.workbench.try_visible("")  # a missing sandbox shows before a call is paid for
    first = await target.answer(asked)
    try:
        until_failure = replace(case, coding=replace(coding, terms=replace(coding.terms, stop_early=True)))
        result = await services.tester(header.grading).test(until_failure, first.text)
        if result.accepted and not first.cut_off:
            return first
        language = require_language(
            load_languages(services.root / header.grading.files), coding.answer_language
        )
        own_system, request = repair_request(case, answering.template, language.fence, result)
        system = "\n\n".join(
            filter(None, (filled(answering.prompt_text, case.variables), case.system_prompt, own_system))
        )
        messages = (*[Message("system", system)] * bool(system), Message("user", request))
        second = await target.answer(replace(asked, prompt=Prompt(messages)))
    except Fault as fault:
        raise charged(fault, first.usage, str(fault)) from fault
    steps = (
        *(Step("saw", message.content) for message in asked.prompt.messages),
        Step("said", first.raw or first.text),
        *(Step("saw", message.content) for message in messages),
        Step("said", second.raw or second.text),
    )
    return replace(second, attempts=2, usage=total_usage([first.usage, second.usage]), steps=steps)
