"""A case as the cells of a row: the inverse of reading one."""

import msgspec

from casebook.bank.coding_cells import format_tests
from casebook.bank.conversation_cells import format_next_turns, format_turns
from casebook.bank.headers import METADATA_PREFIX
from casebook.bank.option_cells import format_options
from casebook.bank.rule_cells import format_rules
from casebook.bank.tool_cells import format_tools
from casebook.cases.case import Case, Coding
from casebook.cases.values import format_number, format_pass_score, parse_tags


def to_cells(case: Case) -> dict[str, str]:
    """The filled cells by column name, then the metadata by its own headers. Shared rules are left out."""
    cells = {
        "id": case.id,
        "user_input": case.stem,
        "passage": case.passage,
        "options": format_options(case.options),
        "system_prompt": case.system_prompt,
        "conversation": format_turns(case.conversation),
        "next_turns": format_next_turns(case.next_turns),
        "tools": format_tools(case.tools),
        "attachments": "\n".join(attachment.path for attachment in case.attachments),
        "expected": case.expected,
        "must_include": format_rules(rule for rule in case.must_include if rule.source is None),
        "must_not_include": format_rules(rule for rule in case.must_not_include if rule.source is None),
        "background": case.background,
        "pass_score": "" if case.pass_score == 100 else format_pass_score(case.pass_score),
        "failure_category": case.failure_category,
        "domain": case.domain,
        "tags": _format_tags(case.tags),
        "difficulty": case.difficulty,
        "enabled": "" if case.enabled else "no",
        "private": {True: "yes", False: "no", None: ""}[case.private],
        "published_at": case.published_at.isoformat() if case.published_at else "",
        **(_coding_cells(case.coding) if case.coding else {}),
        "bad_answer": case.bad_answer,
        "parent": case.parent,
        # Under a bare header, metadata named `prompt` or `material` would come back as the question.
        **{f"{METADATA_PREFIX} {name}": text for name, text in case.metadata.items()},
        **case.variables,
    }
    return {column: text for column, text in cells.items() if text}


def _coding_cells(coding: Coding) -> dict[str, str]:
    limits = {
        "time_limit_ms": coding.time_limit_ms,
        "memory_limit_mb": coding.memory_limit_mb,
        "tolerance": coding.tolerance,
    }
    return {
        "tests": format_tests(coding),
        "problem": coding.problem or "",
        "language": "" if coding.any_language else coding.language,
        **{column: format_number(limit) for column, limit in limits.items() if limit is not None},
    }


def _format_tags(tags: tuple[str, ...]) -> str:
    listed = ", ".join(tags)
    return listed if parse_tags(listed) == tags else msgspec.json.encode(tags).decode()
