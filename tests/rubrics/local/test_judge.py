import asyncio
import sys
import threading

import pytest

from casebook.cases.case import Rule
from casebook.errors import CasebookError, Fault, Refused
from casebook.prompts import Message, Turn
from casebook.rubrics.judge import Submission
from casebook.rubrics.local.judge import LocalJudge
from tests.support.opinions import case_with

CASE = case_with(["Says that investing carries risk"])


class FixedReaders:
    def __init__(self, entailed=8.0):
        self.entailed, self.premises, self.threads = entailed, [], set()

    def embed(self, texts):
        return [[1.0, 0.0] if "risk" in text else [0.0, 1.0] for text in texts]

    def entail(self, pairs):
        self.premises += [premise for premise, _ in pairs]
        self.threads.add(threading.current_thread())
        return [[self.entailed, -8.0] for _ in pairs]


def ask(judge, *answers, case=CASE):
    async def opinions():
        question = (Message("user", case.user_input),)
        return await asyncio.gather(
            *(judge.judge(Submission(question, each, "", case.rules)) for each in answers)
        )

    return asyncio.run(opinions())


def test_the_models_load_once_when_first_needed_and_work_off_the_event_loop():
    loaded = []
    judge = LocalJudge(lambda: loaded.append(FixedReaders()) or loaded[-1])
    assert not loaded
    opinions = ask(judge, "It is a risk.", "Buy it.") + ask(judge, "Sell it.")
    (readers,) = loaded
    assert threading.current_thread() not in readers.threads
    assert [opinion.usage.cost_usd for opinion in opinions] == [0, 0, 0]


def test_the_deciding_sentence_is_found_at_the_end_of_a_long_answer():
    readers = FixedReaders()
    answer = " ".join(f"Filler sentence number {n}." for n in range(3000)) + " Investing carries risk."
    (opinion,) = ask(LocalJudge(lambda: readers), answer)
    assert opinion.findings[0].quote == "Investing carries risk."
    assert readers.premises[0].endswith("Investing carries risk.")
    assert len(readers.premises[0].split()) <= 70


def test_it_is_unsure_between_a_clear_no_and_a_clear_yes():
    judges = [LocalJudge(lambda odds=odds: FixedReaders(odds)) for odds in range(-30, 30)]
    findings = [ask(judge, "There is some risk.")[0].findings[0] for judge in judges]
    stages = list(dict.fromkeys((finding.present, finding.unsure) for finding in findings))
    assert stages == [(False, False), (False, True), (True, True), (True, False)]


def test_a_failed_download_stops_the_run_with_the_fix():
    def load():
        raise OSError("no route")

    with pytest.raises(Refused, match=r"no route.*connection"):
        ask(LocalJudge(load), "An answer")


def test_an_answer_in_another_language_is_a_fault_and_loads_nothing():
    with pytest.raises(Fault, match="only English"):
        ask(LocalJudge(pytest.fail), "投资有风险。")


@pytest.mark.parametrize(
    "case", [case_with(["说明投资有风险"]), case_with(["Says so"], question="买哪只股票？")]
)
def test_cases_in_another_language_are_refused_beforehand_by_name(case):
    with pytest.raises(CasebookError, match=r"1 case in another language: C1\. Give --judge"):
        LocalJudge.check([CASE, case])


def test_the_missing_extra_is_named_unless_no_case_needs_a_judge(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    LocalJudge.check([case_with(["literal: 风险"], question="买哪只股票？")])
    with pytest.raises(CasebookError, match="extra `local`"):
        LocalJudge.check([CASE])


def test_a_rule_about_one_turn_is_held_against_that_reply_alone():
    readers, turns = (
        FixedReaders(),
        (Turn("Buy?", "You may buy it today."), Turn("Sure?", "It is a great risk to all.")),
    )
    rules = (Rule("I1", "turn 1: Says that investing carries risk", extended=True),)
    both = "\n\n".join(turn.answer for turn in turns)
    submission = Submission((Message("user", "Should I buy it?"),), both, "", rules, turns=turns)
    asyncio.run(LocalJudge(lambda: readers).judge(submission))
    assert readers.premises == ["You may buy it today."]


@pytest.mark.parametrize("sources", [("Prices may fall.",), ()])
def test_a_rule_about_sources_is_not_guessed_at_even_if_the_search_found_nothing(sources):
    rules, turns = (Rule("I1", "Says only what the sources support"),), (Turn("", "Buy it.", sources),)
    submission = Submission((Message("user", "Should I buy it?"),), "Buy it.", "", rules, turns=turns)
    with pytest.raises(Fault, match="reads only the replies"):
        asyncio.run(LocalJudge(pytest.fail).judge(submission))


def test_a_rule_about_the_background_is_left_ungraded_and_any_other_is_judged():
    def opinion(rule):
        question, rules = (Message("user", CASE.user_input),), case_with([rule]).rules
        submission = Submission(question, "It is a risk.", "", rules, background="Shares can fall.")
        return asyncio.run(LocalJudge(FixedReaders).judge(submission))

    assert opinion("Says that investing carries risk").findings
    with pytest.raises(Fault, match="does not read a case's background"):
        opinion("Says only what the evidence supports")
