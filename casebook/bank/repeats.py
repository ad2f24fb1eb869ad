"""Problems that repeat, down a column or from one column to the next, said once."""

import re

REMEMBER = "--remember saves your choice."

_AT_A_ROW = re.compile(r"(.*?), (cell ([A-Z]+)\d+|(?:row|record|case) \d+)\b(.*)", re.DOTALL)
# A case's id, quoted JSON with quotes of its own, other quoted text, and numbers.
_PARTICULAR = re.compile(r'^ \([^()]*\)|"[\[{][^\n]*?"(?=\. )|"[^\n]*?"(?=[\s.,:;)]|$)|\d+')
_FEW = 5
_NAMED = 10


def said_once(problems: list[str]) -> list[str]:
    """In their order. A few that differ in what they quote are each worth reading, and stay."""
    groups: dict[object, list[tuple[int, str, str]]] = {}
    for number, problem in enumerate(problems):
        if at := _AT_A_ROW.fullmatch(problem):
            groups.setdefault((at[1], at[3], _PARTICULAR.sub("", at[4])), []).append((number, at[2], at[4]))
    said = dict(enumerate(problems))
    for (first, _, text), *others in groups.values():
        if len(others) >= _FEW or (others and all(each == text for _, _, each in others)):
            places = [place for _, place, _ in others[:_NAMED]] + ["…"] * (len(others) > _NAMED)
            said[first] += (
                f" The same goes for {len(others):,} more, {len(others) + 1:,} in all: {', '.join(places)}"
            )
            said[first] += "" if len(others) > _NAMED else "."
            for number, _, _ in others:
                del said[number]
    return list(dict.fromkeys(said.values()))


def doubts_together(warnings: list[str]) -> list[str]:
    """One warning, with a line for each column in doubt, since one command settles them all."""
    doubts = [warning for warning in warnings if warning.endswith(REMEMBER)]
    if len(doubts) < 2:
        return warnings
    lines = [doubt.removesuffix(REMEMBER).rstrip() for doubt in doubts]
    others = [warning for warning in warnings if not warning.endswith(REMEMBER)]
    return ["\n".join([*lines, REMEMBER]), *others]
