"""Rows whose question is a list of turns, and whose expected answer may be a list with one for each."""

from msgspec.structs import replace

from casebook.bank.list_cells import literal_of
from casebook.cases.case import AGREES, Case
from casebook.cases.rule_text import make_rule


def with_turns(case: Case) -> Case:
    turns = literal_of(case.stem)
    if not isinstance(turns, list) or not turns or not all(isinstance(t, str) and t.strip() for t in turns):
        return case
    first, *later = map(str.strip, turns)
    case = replace(case, next_turns=(*later, *case.next_turns)).asking(first, case.passage, case.options)
    answers = literal_of(case.expected)
    if not isinstance(answers, list) or len(answers) > len(turns):
        return case
    if len(answers) < len(turns) and None not in answers:  # these may be other wordings of the last one
        return case
    given = [(turn, answer) for turn, answer in enumerate(answers, 1) if answer not in (None, "")]
    rules = (
        make_rule(f"I{number}", f"turn {turn}: {AGREES}{answer}")
        for number, (turn, answer) in enumerate(given, len(case.must_include) + 1)
    )
    return replace(case, expected="", must_include=(*case.must_include, *rules))
