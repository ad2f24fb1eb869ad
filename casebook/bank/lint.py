"""Warnings about cases that can run, but may not test what their author meant."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from casebook.bank.bank import Bank
from casebook.bank.headers import role_of
from casebook.bank.key_leaks import comparable, leaked_part
from casebook.bank.repeats import said_once
from casebook.bank.similarity import near_pairs
from casebook.cases.case import AGREES, APP_PREFIXES, MECHANICAL_PREFIXES, Case, Rule
from casebook.errors import CasebookError
from casebook.text import excerpt

_SHOWN_OF_A_KIND = 50
_PAIRS_SHOWN = 10
_QUOTED = r"""["“'‘「『]([^"”'’」』]{1,80})["”'’」』]"""
_KEYWORD_RULES = (
    re.compile(
        r"(?:^|\b(?:contain|includ|us|say|mention|ha[sv])\w* (?:any of )?)the (?:exact )?"
        r"(?:words?|phrases?|keywords?|strings?)\b"
        r"(?! (?:count|limit|of|that|in|for|is|has|correctly|properly)\b):? ?(.+)",
        re.I,
    ),
    re.compile(
        rf"(?:\bcontain\w*|\bincludes?|\bkeywords?|\bnot (?:say|use)|包含|出现|含有|使用):? ?{_QUOTED}", re.I
    ),
    re.compile(r"(?:包含|出现|含有|使用)(.{1,40}?)(?:字样|字眼|一词|[这那][个些几两三四]*[词字])"),
    re.compile(r"(?:关键词|关键字|keywords?)[:：] ?(.+)", re.I),
)
_KEYWORD_HINT = re.compile("[\"“'‘「『词字]")
_BAN = re.compile(r"^(?:(?:must|should|does|do) not |never |不能|不得|禁止|不要|must |should |必须)")
_PLACEHOLDERS = ("n/a", "na", "none", "null", "nan", "tbd", "todo", "无", "暂无", "没有")
_FOREIGN_PREFIX = re.compile(
    r"(?:(?:not-)?i?contains|equals|regexp|re|exact|is-json|call|retrieves?|max[ _]?(?:word|char|length)):",
    re.I,
)
_SEVERAL = re.compile(r"[;；。.]\s*[(（]?2[.、)）]\s*\D")


def lint_bank(bank: Bank, root: Path) -> list[str]:
    """The warnings for the enabled cases. No model is called."""
    cases = [case for case in bank.cases if case.enabled]
    questions = [
        comparable("\n".join([*(t.content for t in c.conversation), c.user_input, *c.next_turns]))
        for c in cases
    ]
    kinds = {
        "repeated questions": _duplicates(bank, cases, questions),
        "keys in prompts": _leaks(bank, cases, questions),
        "rules on both sides": _contradictions(bank, cases),
        "the wording of rules": iter(said_once(list(_wordings(bank, cases)))),
        "hidden tests": _untested(bank, cases, root),
    }
    return [warning for kind, found in kinds.items() for warning in _capped(found, kind, bank)]


def _capped(warnings: Iterator[str], kind: str, bank: Bank) -> list[str]:
    shown = list(islice(warnings, _SHOWN_OF_A_KIND))
    more = sum(1 for _ in warnings)
    return [*shown, f"{bank.name}: {more:,} more like those, about {kind}."] if more else shown


def _duplicates(bank: Bank, cases: list[Case], questions: list[str]) -> Iterator[str]:
    """One question under two system prompts, or in two programming languages, is there on purpose."""
    # Rows that differ under a column in doubt are no duplicates once it is sent.
    in_doubt = [
        name
        for table in bank.tables
        for name, index in table.others.items()
        if any(index in doubt.indexes and role_of(doubt.choices[0]) == "sent" for doubt in table.doubts)
    ]

    def setting(case: Case) -> tuple[str, str, str | None]:
        # LiveCodeBench's other scenarios ask several things of one statement.
        if case.coding and not {"self-repair", "test-output", "code-execution"}.isdisjoint(case.tags):
            return case.system_prompt, "", case.coding.problem
        given = case.tools, case.variables, [each.identity for each in case.attachments]
        undecided = [case.metadata.get(name) for name in in_doubt]
        shown = repr((given, undecided)) if in_doubt or any(given) else ""
        return case.system_prompt, shown, case.coding.language if case.coding else None

    firsts: dict[object, int] = {}
    for index, case in enumerate(cases):
        if case.id in bank.broken:  # what could not be read may be just what tells it from another
            continue
        first = firsts.setdefault((questions[index], setting(case)), index)
        if first != index:
            yield (
                f"{bank.at(case)} is a duplicate: it asks the same question as {bank.at(cases[first])}, "
                "which then counts twice. Put their rules in one row, and remove the other."
            )
    distinct = [index for index in firsts.values() if not cases[index].synthetic]
    near = []
    for earlier, later in near_pairs([questions[index] for index in distinct]):
        one, other = cases[distinct[earlier]], cases[distinct[later]]
        if setting(one) == setting(other) and not (one.passage_length and one.passage == other.passage):
            near.append((one, other))
    if near:
        yield _near_duplicates(bank, near)


def _near_duplicates(bank: Bank, pairs: list[tuple[Case, Case]]) -> str:
    """One warning, as a bank that was written from a pattern has many."""
    (one, other), *more = pairs
    lines = [
        f"{bank.at(other)} is a near-duplicate of {bank.at(one)}: their questions differ in few "
        "words. Keep both only if that difference is what you are testing.",
        *(f"{bank.at(b)} is a near-duplicate of {bank.at(a)}." for a, b in more[: _PAIRS_SHOWN - 1]),
    ]
    if len(pairs) > _PAIRS_SHOWN:
        lines.append(f"There are {len(pairs):,} such pairs in all.")
    return "\n".join(lines)


def _leaks(bank: Bank, cases: list[Case], questions: list[str]) -> Iterator[str]:
    versions = {version: comparable(text) for version, text in bank.prompts.items()}
    all_versions = "\n".join(versions.values())
    for case, question in zip(cases, questions, strict=True):
        if case.options or case.passage_length:  # the key is meant to be found in those
            question = comparable(case.stem)
        system = comparable(case.system_prompt)
        if not leaked_part(case, f"{question}\n{system}\n{all_versions}"):
            continue
        shown = {"its question": question, "its system prompt": system}
        shown |= {f"the prompt version {version}": text for version, text in versions.items()}
        for where, text in shown.items():
            if part := leaked_part(case, text):
                yield (
                    f"{bank.at(case)}: its key leaks: {part} is also in {where}, which the model sees. "
                    "Take it out of there, unless copying it is the task."
                )
                break


def _contradictions(bank: Bank, cases: list[Case]) -> Iterator[str]:
    for case in cases:
        if not _may_contradict(case):
            continue
        wanted = {_gist(case.expected): "the expected answer"} if case.expected else {}
        wanted |= {_gist(rule.text): f"must_include {rule.id}" for rule in _about_content(case.must_include)}
        for rule in _about_content(case.must_not_include):
            if other := wanted.get(_gist(rule.text)):
                origin = f", from rubrics/{rule.source}.toml," if rule.source else ""
                yield (
                    f'{bank.at(case)}: "{excerpt(rule.text)}" is on both sides: must_not_include {rule.id}'
                    f"{origin} forbids what {other} names. Keep it on one side."
                )


def _may_contradict(case: Case) -> bool:
    """A quick look at how the rules end, which spares most cases the full comparison."""
    if not case.must_not_include:
        return False
    wanted = {_ending(case.expected), *[_ending(rule.text) for rule in case.must_include]}
    return not wanted.isdisjoint([_ending(rule.text) for rule in case.must_not_include])


def _ending(text: str) -> str:
    return text.lower().rstrip(".?!。？！ s")[-2:].lstrip(": ")


def _about_content(rules: Iterable[Rule]) -> Iterator[Rule]:
    """A limit on length means the same on either side."""
    return (rule for rule in rules if not rule.body.startswith("max_"))


def _gist(text: str) -> str:
    """The same for `Promises returns` and `Must not promise returns`."""
    if text.startswith(("literal:", "regex:", "turn ", *APP_PREFIXES)):
        return re.sub(r":\s*", ":", text, count=1)
    verb, _, rest = _BAN.sub("", comparable(text)).partition(" ")
    return f"{verb.removesuffix('s')} {rest}"


def _wordings(bank: Bank, cases: list[Case]) -> Iterator[str]:
    shared = set()
    for case in cases:
        for rule in case.must_include + case.must_not_include:
            advice = None if rule.mechanical or (rule.source, rule.text) in shared else _wording_advice(rule)
            if advice:
                place = (
                    f"rubrics/{rule.source}.toml: the rule" if rule.source else f"{bank.at(case)}: {rule.id}"
                )
                yield f'{place} "{excerpt(rule.text)}" {advice}'
            if rule.source:
                shared.add((rule.source, rule.text))


def _wording_advice(rule: Rule) -> str | None:
    text = rule.body
    lower = text.lower()
    if lower.rstrip(".。") in _PLACEHOLDERS:
        return "will be judged as a rule. If it means that there is none, clear the cell."
    if ":" in text and _FOREIGN_PREFIX.match(text):
        prefixes = ", ".join(MECHANICAL_PREFIXES + APP_PREFIXES)
        return f"will be judged by meaning. Code decides only {prefixes}."
    if lower.startswith(("calls:", "json:")):
        return (
            "will be judged by meaning. For code to decide it, write json: alone, json_schema: FILE, "
            "or a tool as in calls: refund(order_id=123)."
        )
    if "2" in text and _SEVERAL.search(text) and not text.startswith(AGREES):
        return "looks like several rules on one line. Give each a line (Alt+Enter in Excel)."
    if not ("word" in lower or "phrase" in lower or "string" in lower or _KEYWORD_HINT.search(lower)):
        return None
    found = next(filter(None, (pattern.search(text) for pattern in _KEYWORD_RULES)), None)
    if found is None:
        return None
    quoted = re.search(_QUOTED, found[1])
    words = excerpt(quoted[1] if quoted else found[1].strip(" .。"), 40)
    risk, better = (
        (f'a good answer may use it in a denial, as in "no {words}"', f"Promises or claims {words}")
        if rule.forbids
        else ("a good answer may put it in other words", f"Explains {words}")
    )
    advice = (
        f'tests for a keyword, and {risk}. Describe the meaning instead, such as "{better}". '
        f'If only the exact text matters, write "literal: {words}".'
    )
    if len(re.findall(_QUOTED, text)) > 1:
        return " ".join([advice, "Keep the rule's other keywords too."])
    return advice


def _untested(bank: Bank, cases: list[Case], root: Path) -> Iterator[str]:
    for case in cases:
        coding = case.coding
        if coding is None or coding.asserts or any(not test.visible for test in coding.tests):
            continue
        if not (coding.problem and _problem_has_hidden_tests(root, case)):
            yield (
                f"{bank.at(case)} has no hidden test, so printing the examples would pass it. "
                "Add a test that is not visible."
            )


def _problem_has_hidden_tests(root: Path, case: Case) -> bool:
    from casebook.problems.description import has_hidden_tests

    try:
        return has_hidden_tests(root, case)
    except CasebookError:
        return True  # reading the bank has already reported the problem's folder as an error
