"""From what is recorded of a sample to its grade, or to the judge calls that it still needs."""

from collections.abc import Sequence

from msgspec.structs import replace

from casebook.cases.case import Case
from casebook.cases.categories import main_category
from casebook.history.records import RunHeader
from casebook.options import JudgeCalls
from casebook.programs.result import ProgramResult
from casebook.prompts import Message
from casebook.rubrics.judge import Assessment, Opinion, Submission
from casebook.rubrics.scoring import assess
from casebook.runner.anonymity import anonymous
from casebook.runner.peers import as_judged, by_peers, lacks_rules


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


def failed_program(case: Case, program: ProgramResult, header: RunHeader) -> Assessment:
    from casebook.programs.explanations import explain

    category = main_category(case.failure_category) or "Procedures"
    return Assessment("fail", 0, category, f"{category}: {explain(program, header.language == 'zh')}")


def shown_to_judges(case: Case, answer: str, program: ProgramResult | None, header: RunHeader) -> str:
    if not header.grading.peers:
        return answer
    return anonymous(_code(answer, program) if lacks_rules(case) else answer, header.answering.target, case)


def final_assessment(
    case: Case, answer: str, program: ProgramResult | None, opinions: Sequence[Opinion], header: RunHeader
) -> Assessment:
    """Of an answer that is prose, or a program that passed its tests."""
    if header.grading.peers and case.needs_judge:
        return by_peers(case, answer, opinions, header.model)
    own = _by_own_rules(case, answer, opinions if case.needs_judge else ())
    if not (header.grading.peers and case.coding):
        return own
    # Quality rules give the score, and have no say in the status.
    quality = by_peers(as_judged(case, header.grading), _code(answer, program), opinions, header.model)
    return replace(
        own, score=quality.score, rules=own.rules + quality.rules, judge_scores=quality.judge_scores
    )


def _code(answer: str, program: ProgramResult | None) -> str:
    """What was tested, without the prose round it, whose style would give its author away."""
    return program.code if program and program.code.strip() else answer


def _by_own_rules(case: Case, answer: str, opinions: Sequence[Opinion]) -> Assessment:
    return assess(case, answer, opinions) if case.rules else Assessment("pass", 100)
