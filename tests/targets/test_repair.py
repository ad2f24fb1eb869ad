import asyncio

import pytest

from casebook.errors import CostCapReached, Fault
from casebook.prompts import Sampling, Usage
from casebook.targets.repair import repair
from tests.targets.scripts import PROMPT, Scripted, says, texts


async def wants_right(answer):
    if answer == "break":
        raise Fault("The sandbox stopped.")
    return None if answer == "right" else f"{answer} is not it"


def repaired(model, attempts=3):
    return asyncio.run(repair(PROMPT, model, Sampling(), attempts=attempts, try_visible=wants_right))


def test_the_model_sees_its_failure_and_stops_once_it_passes():
    model = Scripted(says("wrong"), says("right"), says("never asked"))
    attempt = repaired(model)
    assert (attempt.text, attempt.attempts, attempt.usage) == ("right", 2, Usage(20, 10, 0, 0.5, 200))
    *_, answer, feedback = model.prompts[1].messages
    assert answer.content == "wrong" and feedback.content.startswith("wrong is not it")
    assert texts(attempt, "said") == ["wrong", "right"] and texts(attempt, "saw")[-1] == feedback.content


def test_the_last_attempt_is_the_answer_when_all_fail():
    attempt = repaired(Scripted(says("one"), says("two"), says("right")), attempts=2)
    assert (attempt.text, attempt.attempts) == ("two", 2)


def test_a_reply_that_was_cut_off_is_asked_for_again():
    model = Scripted(says("right", cut_off=True), says("right"))
    attempt = repaired(model)
    assert (attempt.attempts, attempt.cut_off) == (2, False)
    assert "cut off" in model.prompts[1].messages[-1].content


@pytest.mark.parametrize(
    ("second", "kind", "cost"), [(CostCapReached("cap"), CostCapReached, 0.25), (says("break"), Fault, 0.5)]
)
def test_a_fault_keeps_its_kind_and_carries_what_was_paid(second, kind, cost):
    with pytest.raises(kind) as raised:
        repaired(Scripted(says("wrong"), second))
    assert raised.value.usage.cost_usd == cost
