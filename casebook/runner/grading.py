"""From what is recorded of a sample to its grade, or to the judge calls that it still needs."""

from collections.abc import Sequence

from casebook.cases.case import Case
from casebook.cases.categories import main_category
from casebook.history.records import Header
from casebook.programs.result import ProgramResult
from casebook.prompts import Message
from casebook.rubrics.judge import Assessment, Opinion, Submission
from casebook.rubrics.scoring import assess
from casebook.settings import JudgeCalls


def submissions(
    case: Case, answer: str, calls: JudgeCalls, given: Sequence[Opinion] = ()
) -> list[Submission]:
    """What one judge is yet to be asked, after the opinions that it has `given`.

    The prompt version's text is left out, so that the same answer makes the same request under any version.
    """
    found = {finding.id for opinion in given for finding in opinion.findings}
    rules = tuple(rule for rule in case.rules if not rule.mechanical and rule.id not in found)
    opening = (Message("system", case.system_prompt),) if case.system_prompt else ()
    conversation = (*opening, *case.conversation, Message("user", case.user_input))
    groups = [(rule,) for rule in rules] if calls == "per-rule" else [rules]
    return [Submission(conversation, answer, case.expected, group) for group in groups if group]


def failed_program(case: Case, program: ProgramResult, header: Header) -> Assessment:
    from casebook.programs.wording import explain

    category = main_category(case.failure_category) or "Procedures"
    return Assessment("fail", 0, category, f"{category}: {explain(program, header.language == 'zh')}")


def final_assessment(case: Case, answer: str, opinions: Sequence[Opinion], header: Header) -> Assessment:
    """Of an answer that is prose, or a program that passed its tests."""
    return assess(case, answer, opinions) if case.rules else Assessment("pass", 100)
