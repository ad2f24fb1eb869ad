"""Rules that depend on more than their own text: on a schema's file, or on their case's turns and tools."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from casebook.bank.bank import Bank, quoted
from casebook.cases.call_pattern import parse_call
from casebook.cases.case import Case, Rule
from casebook.cases.json_schemas import checked_schema
from casebook.errors import CasebookError
from casebook.files import inside, read_text
from casebook.text import counted, excerpt

_LARGEST_SCHEMA = 2**20


class RuleChecker:
    def __init__(self, bank: Bank, root: Path) -> None:
        self._bank, self._root = bank, root
        self._files: dict[str, str] = {}

    def completed(self, case: Case, place: Callable[[Rule], str]) -> Case:
        """The case with each schema read into its rule. Problems are added to the bank."""
        if not any(rule.extended for rule in case.must_include + case.must_not_include):
            return case
        return replace(
            case,
            must_include=tuple(self._completed(rule, case, place) for rule in case.must_include),
            must_not_include=tuple(self._completed(rule, case, place) for rule in case.must_not_include),
        )

    def _completed(self, rule: Rule, case: Case, place: Callable[[Rule], str]) -> Rule:
        turns = 1 + len(case.next_turns)
        try:
            if (rule.turn or 1) > turns:
                raise CasebookError(
                    f'The rule "{excerpt(rule.text)}" is about turn {rule.turn}, and {case.id} has '
                    f"{counted(turns, 'turn')}. Turn 1 answers the question, and each line of next_turns "
                    "adds one. Mend the number, or add the turn."
                )
            if rule.kind == "calls" and case.tools:
                self._check_tool(rule, case, place)
            if rule.kind == "json_schema":
                return replace(rule, schema=self._schema(rule.argument))
        except CasebookError as error:
            if (problem := f"{place(rule)}: {error}") not in self._bank.errors[-50:]:
                self._bank.errors.append(problem)
        return rule

    def _check_tool(self, rule: Rule, case: Case, place: Callable[[Rule], str]) -> None:
        """An app has tools of its own, so another name may be meant."""
        name, offered = parse_call(rule.argument).name, [tool.name for tool in case.tools]
        if name not in offered and rule.source is None:
            self._bank.warnings.append(
                f'{place(rule)}: rule {rule.id} names the tool "{excerpt(name)}", and a model is offered '
                f"only {quoted(offered)}. Mend the name, or add it under tools."
            )

    def _schema(self, argument: str) -> str:
        inline = argument.startswith("{")
        try:
            return checked_schema(argument if inline else self._text_of(argument))
        except CasebookError as error:
            name = "in this rule" if inline else f'"{excerpt(argument)}"'
            raise CasebookError(f"The schema {name} {error}") from None

    def _text_of(self, name: str) -> str:
        if name not in self._files:
            path = inside(self._root, name) if len(name) < 250 and "://" not in name else None
            if path is None:
                raise CasebookError(f"is outside the workspace, and is not fetched. Save it in {self._root}.")
            if not path.is_file():
                raise CasebookError(f"is not a file in {self._root}. Write its path from there.")
            try:
                self._files[name] = read_text(path, _LARGEST_SCHEMA)
            except CasebookError as error:
                raise CasebookError(f"cannot be used. {error}") from None
        return self._files[name]
