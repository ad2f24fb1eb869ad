"""The rules that code decides about more than prose: `calls:`, `retrieved:`, `json:` and `json_schema:`."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from casebook.cases.call_pattern import parse_call
from casebook.cases.case import Rule
from casebook.cases.json_schemas import misfit, parse_json
from casebook.errors import CasebookError, Fault
from casebook.i18n import Translator
from casebook.prompts import Turn
from casebook.rubrics.judge import RuleOutcome
from casebook.rubrics.transcript import spelled
from casebook.text import excerpt

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})([^`]*)")
_CALLS_SHOWN = 3


def called(rule: Rule, turns: Sequence[Turn], say: Translator) -> RuleOutcome:
    pattern = parse_call(rule.argument)
    calls = [call for turn in turns for call in turn.tool_calls]
    if match := next(filter(pattern.matches, calls), None):
        return RuleOutcome(rule.id, True, say("called {call}", call=spelled(match)))
    nearest = [call for call in calls if call.name == pattern.name] or calls
    others = ", ".join(dict.fromkeys(spelled(call, 60) for call in nearest[:_CALLS_SHOWN]))
    text = excerpt(rule.argument)
    reason = (
        say("did not call {text}, but {others}", text=text, others=others)
        if calls
        else say("called no tool, so not {text}", text=text)
    )
    return RuleOutcome(rule.id, False, reason)


def retrieved(rule: Rule, turns: Sequence[Turn], say: Translator) -> RuleOutcome:
    """Case, width and spacing do not count, since cutting a document into passages changes them."""
    wanted = _bare(rule.argument)
    sources = (source for turn in turns for source in turn.sources or ())
    present = any(wanted in _bare(source) for source in sources)
    text = excerpt(rule.argument)
    reason = (
        say("a source holds “{text}”", text=text) if present else say("no source holds “{text}”", text=text)
    )
    return RuleOutcome(rule.id, present, reason)


def _bare(text: str) -> str:
    spaced = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return spaced if spaced.isascii() else re.sub("(?<=[^ -~]) | (?=[^ -~])", "", spaced)


def is_json(rule: Rule, turns: Sequence[Turn], say: Translator) -> RuleOutcome:
    try:
        value = _json_in(turns[-1].answer)
    except ValueError as error:
        return RuleOutcome(rule.id, False, say("is not JSON ({error})", error=say.message(str(error))))
    if rule.kind == "json":
        return RuleOutcome(rule.id, True, say("is JSON"))
    if not rule.schema:
        raise Fault(f"The schema of rule {rule.id} was not read. Put the rule in a case or in a rule set.")
    try:
        cause = misfit(value, rule.schema)
    except CasebookError as error:
        raise Fault(f"The schema of rule {rule.id} {error} Then run `casebook regrade`.") from None
    return RuleOutcome(
        rule.id,
        cause is None,
        say("does not fit the schema ({cause})", cause=say.message(cause))
        if cause
        else say("is JSON that fits the schema"),
    )


def _json_in(answer: str) -> Any:
    with suppress(ValueError):
        return parse_json(answer.strip())
    blocks = _code_blocks(answer)
    if len(blocks) > 1:
        raise ValueError(f"it has {len(blocks)} code blocks")
    return parse_json((blocks[0] if blocks else answer).strip())


def _code_blocks(answer: str) -> list[str]:
    if found := re.fullmatch(r"```(?:json)?([^\n]*)```", answer.strip()):
        return [found[1]]
    blocks: list[list[str]] = []
    opening = ""
    for line in answer.split("\n"):
        fence = _FENCE.fullmatch(line.strip())
        if fence and not opening:
            opening = fence[1]
            blocks.append([])
        elif fence and fence[1].startswith(opening) and not fence[2]:
            opening = ""
        elif opening:
            blocks[-1].append(line)
    return ["\n".join(lines) for lines in blocks]
