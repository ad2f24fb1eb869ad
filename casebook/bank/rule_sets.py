"""Shared rule sets: rubrics/*.toml in the workspace, each applied to cases by domain or tag."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from casebook.cases.case import Case, Rule
from casebook.cases.rule_text import check_rules, make_rule, split_weight
from casebook.cases.values import plain
from casebook.errors import CasebookError
from casebook.files import parse_toml, read_text

EVERY = "*"
FORMAT = 1


class _File(Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    description: str = ""
    domains: list[str] | str = []
    tags: list[str] | str = []
    must_include: list[str] = []
    must_not_include: list[str] = []


class RuleSet(Struct, frozen=True):
    name: str
    domains: frozenset[str]
    tags: frozenset[str]
    rules: tuple[Rule, ...]

    def applies_to(self, case: Case) -> bool:
        return (
            EVERY in self.domains
            or plain(case.domain or "") in self.domains
            or not self.tags.isdisjoint(map(plain, case.tags))
        )


def rule_set_paths(root: Path) -> list[Path]:
    return sorted((root / "rubrics").glob("[!.]*.toml"))


def read_rule_sets(root: Path, errors: list[str]) -> list[RuleSet]:
    """The workspace's rule sets in order of name. The problems in them are added to `errors`."""
    rule_sets = []
    for path in rule_set_paths(root):
        try:
            rule_sets.append(_read(path))
        except CasebookError as error:
            errors += [f"rubrics/{path.name}: {problem}" for problem in error.problems]
    return rule_sets


def _read(path: Path) -> RuleSet:
    try:
        file = msgspec.convert(parse_toml(read_text(path, limit=2**20), "It"), _File)
    except msgspec.ValidationError as error:
        raise CasebookError(
            f"{error}. A rule set has domains, tags, must_include and must_not_include, "
            'each a list in straight quotes, such as tags = ["support"].'
        ) from None
    if file.format > FORMAT:
        raise CasebookError(f"It is in format {file.format}, which is newer than this casebook. Upgrade it.")
    domains, tags = _names(file.domains), _names(file.tags)
    if not domains and not tags:
        raise CasebookError(
            f'It applies to no case. Add domains = ["…"] or tags = ["…"], or domains = ["{EVERY}"] for all.'
        )
    rules: list[Rule] = []
    for letter, lines in (("I", file.must_include), ("N", file.must_not_include)):
        side = [make_rule(letter, *split_weight(line.strip()), source=path.stem) for line in lines]
        check_rules(side)
        rules += side
    return RuleSet(path.stem, domains, tags, tuple(rules))


def _names(names: list[str] | str) -> frozenset[str]:
    return frozenset(map(plain, [names] if isinstance(names, str) else names)) - {""}


def with_shared_rules(case: Case, rule_sets: Sequence[RuleSet]) -> Case:
    """The case with shared rules numbered after its own.

    Those that it brought from a JSON bank stay, unless the workspace has today's version of their set.
    """
    stated = case.must_include + case.must_not_include
    added = [rule for rule_set in rule_sets if rule_set.applies_to(case) for rule in rule_set.rules]
    own = [rule for rule in stated if rule.source is None]
    if not added and len(own) == len(stated):
        return case
    names = {None, *(rule_set.name for rule_set in rule_sets)}
    shared = sorted([*(r for r in stated if r.source not in names), *added], key=lambda r: r.source or "")
    implied = bool(case.expected) and not case.coding and all(rule.forbids for rule in own)
    return msgspec.structs.replace(
        case,
        must_include=_numbered("I", own, shared, skipped=int(implied)),
        must_not_include=_numbered("N", own, shared, skipped=0),
    )


def _numbered(letter: str, own: list[Rule], shared: list[Rule], skipped: int) -> tuple[Rule, ...]:
    rules = [rule for rule in own if rule.id[0] == letter]
    texts = {rule.text for rule in rules}
    for rule in shared:
        if rule.id[0] == letter and rule.text not in texts:
            texts.add(rule.text)
            rules.append(msgspec.structs.replace(rule, id=f"{letter}{len(rules) + skipped + 1}"))
    return tuple(rules)
