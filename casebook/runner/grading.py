"""From what is recorded of a sample to its grade, or to the judge calls that it still needs."""

from collections.abc import Sequence

from msgspec.structs import replace

from casebook.cases.case import Case, Rule
from casebook.cases.categories import main_category
from casebook.errors import Fault
from casebook.history.records import AnswerConfig, RunHeader
from casebook.options import JudgeCalls
from casebook.programs.result import ProgramResult
from casebook.prompts import Attempt, Message, ToolUse, Turn
from casebook.rubrics.judge import Assessment, Opinion, Submission
from casebook.rubrics.scoring import assess
from casebook.rubrics.transcript import calls_of, replies_in, turns_of
from casebook.runner.anonymity import anonymous
from casebook.runner.peers import as_judged, by_peers, lacks_rules


def refuse_ungradable(case: Case, attempt: Attempt, answering: AnswerConfig) -> None:
    """Raise a `Fault` if the answer lacks what a rule is about, before any judge is paid."""
    if len(attempt.turns or [attempt]) <= len(case.next_turns):
        raise Fault(
            f"The case has {len(case.next_turns) + 1} turns, and this is one answer. "
            "Ask a model or an app with `casebook run --model`, or leave the case out."
        )
    are_calls_known = attempt.calls_seen or bool(calls_of(attempt))
    for rule in (rule for rule in case.must_include + case.must_not_include if rule.extended):
        if rule.kind == "retrieved" and attempt.sources is None:
            if answering.app and answering.app.keys() & {"sources", "kind"}:
                raise Fault(
                    f"Rule {rule.id} looks in the sources, and the reply of {answering.target.name} had no "
                    "list of them. Have the app report its sources, with an empty list when its search "
                    "finds nothing, and run again."
                )
            raise Fault(
                f"Rule {rule.id} looks in the sources, and {answering.target.name} reported none. "
                "Only an app can: give its table in casebook.toml a path under sources, and run again."
            )
        if rule.kind == "calls" and not are_calls_known and (why := _why_no_calls(case, rule, answering)):
            raise Fault(f"Rule {rule.id} looks for a tool call, and {why}")


def _why_no_calls(case: Case, rule: Rule, answering: AnswerConfig) -> str | None:
    """None where it is certain that no call was made, and fair to hold the answer to the rule."""
    if answering.supplied or answering.agent:
        return "casebook cannot see the calls behind this answer. Ask a model or an app with --model."
    if answering.app:
        return "the app's table in casebook.toml has no path under tool_calls. Add it, and run again."
    is_agent = case.coding and answering.budget
    if not is_agent and not rule.forbids:
        return "the model was offered no tool. Name one from the Tools tab under tools, and run again."
    return None


def submissions(
    case: Case, answer: Attempt, calls: JudgeCalls, given: Sequence[Opinion] = ()
) -> list[Submission]:
    """What one judge is yet to be asked, after the opinions that it has `given`.

    The prompt version's text is left out, so that the same answer makes the same request under any version.
    """
    found = {finding.id for opinion in given for finding in opinion.findings}
    rules = tuple(rule for rule in case.rules if not rule.mechanical and rule.id not in found)
    opening = (Message("system", case.system_prompt),) if case.system_prompt else ()
    conversation = (*opening, *case.conversation, Message("user", case.user_input))
    turns = turns_of(answer)
    plain = len(turns) == 1 and turns[0].sources is None and not (turns[0].tool_calls or answer.calls_seen)
    text, turns = replies_in(turns), () if plain else turns
    groups = [(rule,) for rule in rules] if calls == "per-rule" else [rules]
    return [
        Submission(
            conversation,
            text,
            case.expected,
            group,
            background=case.background,
            turns=turns,
            calls_seen=answer.calls_seen,
        )
        for group in groups
        if group
    ]


def failed_program(case: Case, program: ProgramResult, header: RunHeader) -> Assessment:
    from casebook.programs.explanations import explain

    category = main_category(case.failure_category) or "Procedures"
    return Assessment(
        "fail", program.score or 0, category, f"{category}: {explain(program, header.language)}"
    )


def shown_to_judges(case: Case, answer: Attempt, program: ProgramResult | None, header: RunHeader) -> Attempt:
    if not header.grading.peers:
        return answer

    def masked(text: str) -> str:
        return anonymous(text, header.answering.target, case)

    def masked_calls(calls: Sequence[ToolUse]) -> tuple[ToolUse, ...]:
        return tuple(ToolUse(c.name, masked(c.arguments), c.result and masked(c.result)) for c in calls)

    if lacks_rules(case):
        return Attempt(masked(_code(answer, program)))
    turns = (Turn(t.question, masked(t.answer), t.sources, masked_calls(t.tool_calls)) for t in answer.turns)
    calls = masked_calls(calls_of(answer))
    return replace(answer, text=masked(answer.text), tool_calls=calls, turns=tuple(turns))


def final_assessment(
    case: Case, answer: Attempt, program: ProgramResult | None, opinions: Sequence[Opinion], header: RunHeader
) -> Assessment:
    """Of an answer that is prose, or a program that passed its tests."""
    if header.grading.peers and case.needs_judge:
        return by_peers(case, answer, opinions, header.model)
    own = _by_own_rules(case, answer, opinions if case.needs_judge else ())
    if program and program.score is not None and own.score is not None:
        own = replace(own, score=min(own.score, program.score))
    if not (header.grading.peers and case.coding):
        return own
    # Quality rules give the score, and have no say in the status.
    quality = by_peers(as_judged(case, header.grading), _code(answer, program), opinions, header.model)
    return replace(
        own, score=quality.score, rules=own.rules + quality.rules, judge_scores=quality.judge_scores
    )


def _code(answer: Attempt, program: ProgramResult | None) -> str:
    """What was tested, without the prose round it, whose style would give its author away."""
    return program.code if program and program.code.strip() else answer.text


def _by_own_rules(case: Case, answer: Attempt, opinions: Sequence[Opinion]) -> Assessment:
    return assess(case, answer, opinions) if case.rules else Assessment("pass", 100)
