"""What every case goes through, from a sheet or from JSON: its problem folder, its id, shared rules."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from casebook.bank.attachment_cells import AttachmentReader
from casebook.bank.bank import Bank, CaseTable
from casebook.bank.roles import map_flags
from casebook.bank.rule_checks import RuleChecker
from casebook.bank.rule_sets import read_rule_sets, with_shared_rules
from casebook.cases.case import PYTHONS, Case, Coding, Rule
from casebook.cases.placeholders import lookup
from casebook.cases.values import plain
from casebook.errors import CasebookError
from casebook.files import inside
from casebook.text import counted, digest, excerpt

if TYPE_CHECKING:
    from casebook.problems.description import Description

MAX_CASES = 500_000
_NAMED_DRAFTS = 100
_QUOTED_DRAFTS = 5
_USUAL_LANGUAGES = {"py": "python", "python3": "python", "c++": "cpp"}

Languages = Callable[[str], str | None]


class Entry(Struct, gc=False):
    """A case as it was read, and where."""

    case: Case
    place: str
    id_place: str | None  # None when the id was derived
    table: CaseTable | None = None
    row: int = 0
    broken: bool = False  # its problems have been reported, so it is not also called a draft

    def place_of(self, rule: Rule) -> str:
        """The cell that holds a rule, or else its row."""
        if rule.source:
            return f"rubrics/{rule.source}.toml"
        if (table := self.table) is None:
            return self.place
        columns = ("must_not_include" if rule.forbids else "must_include", "rules")
        cells = {at: table.text(self.row, at) for name in columns for at in table.columns.get(name, ())}
        filled = [at for at, text in cells.items() if text.strip()]
        words = rule.argument if rule.mechanical else rule.body
        found = [at for at in filled if words in cells[at]] or filled
        return table.cell(self.row, found[0]) if found else self.place


class CaseCollector:
    def __init__(
        self, bank: Bank, root: Path, languages: Languages | None, named: Sequence[str] = ()
    ) -> None:
        """Rows that differ under one of the `named` headers are no copies, since an app is sent that cell."""
        self._named = named
        self.bank = bank
        self.root = root
        self.attachments = AttachmentReader(bank, root)
        self._languages = languages or (lambda name: _USUAL_LANGUAGES.get(plain(name), plain(name)))
        self._problems: dict[Path, Description] = {}

    def complete_coding(self, case: Case, place: Callable[[str], str]) -> Case:
        """A coding case with its language resolved, and with what its problem's folder says."""
        coding = case.coding
        if coding is None:
            return case
        unnamed = coding.any_language or not coding.language
        coding = replace(coding, any_language=unnamed and not coding.asserts)
        if coding.problem:
            try:
                case, coding = self._with_problem(case, coding, coding.problem)
            except CasebookError as error:
                self.bank.errors += [f"{place('problem')}: {problem}" for problem in error.problems]
        language = self._languages(coding.language or "python")
        if language is None:
            self.bank.errors.append(
                f'{place("language")}: language is "{excerpt(coding.language)}". '
                "Write python, cpp or another language from the sandbox's table."
            )
        elif coding.asserts and language not in PYTHONS:
            self.bank.errors.append(
                f"{place('tests')}: assert lines can only test Python, and language is {language}. "
                'Write the tests as JSON, such as [{"input": "1 2", "output": "3"}], or on the Tests tab.'
            )
        elif coding.asserts:
            self._check_asserts(coding, place("tests"))
        hashed_as = "python" if language == "pypy" and not self._has_own_pypy else None
        coding = replace(coding, language=language or coding.language, hashed_as=hashed_as)
        return replace(case, coding=coding)

    @cached_property
    def _has_own_pypy(self) -> bool:
        """Stored history knows `pypy` as a name of `python`, unless the workspace defines it."""
        from casebook.problems.languages import is_defined_in

        return is_defined_in(self.root, "pypy")

    def _check_asserts(self, coding: Coding, place: str) -> None:
        from casebook.problems.asserts import plan_asserts

        try:
            with warnings.catch_warnings(action="ignore"):
                # A problem names its own function, and any name serves to see that the asserts would run.
                plan_asserts(coding.asserts, place, "solve" if coding.problem else None)
        except CasebookError as error:
            self.bank.errors += error.problems

    def _with_problem(self, case: Case, coding: Coding, relative: str) -> tuple[Case, Coding]:
        from casebook.problems.description import describe

        path = inside(self.root, relative)
        start = f'problem is "{excerpt(relative)}", which'
        if path is None and len(relative) < 200:
            raise CasebookError(f"{start} is outside the workspace. Move it into {self.root}.")
        if path is None or not is_present(path):
            raise CasebookError(
                f"{start} is not a folder or zip in {self.root}. Write its path from there. "
                'If the column holds the questions themselves, add --map "problem=user_input".'
            )
        if path not in self._problems:
            self._problems[path] = describe(path)
        found = self._problems[path]
        case = replace(
            case,
            user_input=case.user_input or found.statement,
            difficulty=case.difficulty or found.difficulty,
            tags=case.tags or tuple(found.tags),
            published_at=case.published_at or found.published_at,
        )
        if not case.user_input.strip():
            raise CasebookError(f"{start} has no statement that casebook can read. Write it as the question.")
        return case, replace(
            coding,
            problem=relative.replace("\\", "/"),
            problem_hash=found.hash,
            points_hash=found.points_hash,
            repository=found.repository,
            language=coding.language or found.language or "",
            any_language=coding.any_language and found.any_language,
        )

    def collect(self, entries: list[Entry]) -> None:
        """Sort the entries into the bank's cases and drafts, each under an id of its own."""
        bank = self.bank
        rule_sets = read_rule_sets(self.root, bank.errors)
        checker = RuleChecker(bank, self.root)
        drafts = []
        for entry in self._with_unique_ids(entries):
            case = entry.case
            bank.places[case.id] = entry.place
            if entry.broken:
                bank.broken.add(case.id)
            if entry.table is not None:
                entry.table.ids[entry.row] = case.id
                if entry.id_place is None:
                    entry.table.derived.add(case.id)
            if _has_own_key(case):
                bank.cases.append(checker.completed(with_shared_rules(case, rule_sets), entry.place_of))
            elif not entry.broken:
                bank.drafts.append(replace(case, must_include=(), must_not_include=()))
                drafts.append(entry)
        self._warn_of_drafts(drafts)

    def _with_unique_ids(self, entries: list[Entry]) -> list[Entry]:
        uses = Counter(entry.case.id for entry in entries)
        given: dict[str, Entry] = {}
        kept = []
        for entry in entries:
            if entry.id_place is not None and given.setdefault(entry.case.id, entry) is not entry:
                self.bank.errors.append(_repeated_id(entry, given[entry.case.id]))
            else:
                kept.append(entry)
        unnamed = [entry for entry in kept if entry.id_place is None and uses[entry.case.id] > 1]
        copies = self._tell_apart(unnamed, given)
        return [entry for entry in kept if id(entry) not in copies]

    def _tell_apart(self, unnamed: list[Entry], given: dict[str, Entry]) -> set[int]:
        """Lengthen the ids of rows that share a question by what differs, so that sorting changes nothing.

        Returns the `id()` of each entry that is only a copy.
        """
        seen = {self._variant(entry.case): entry for entry in given.values()} if unnamed else {}
        copies, distinct = set(), []
        for entry in unnamed:
            first = seen.setdefault(self._variant(entry.case), entry)
            if first is entry:
                distinct.append(entry)
            else:
                copies.add(id(entry))
                self.bank.warnings.append(f"{entry.place} is a copy of {first.place}, so it is skipped.")
        uses = Counter(entry.case.id for entry in distinct)
        for entry in distinct:
            case = entry.case
            if uses[case.id] > 1 or case.id in given:
                entry.case = replace(case, id=f"{case.id}-{self._variant(case)[:6]}")
        return copies

    def _variant(self, case: Case) -> str:
        cells = [*case.variables.values(), *filter(None, map(lookup(case.metadata), self._named))]
        return digest(case.question_hash, case.system_prompt, case.key_hash, case.enabled, *cells)

    def _warn_of_drafts(self, drafts: list[Entry]) -> None:
        by_tab: dict[str, list[str]] = {}
        for entry in drafts:
            tab, _, row = entry.place.rpartition(", ")
            names = by_tab.setdefault(tab, [])
            if entry.id_place:
                names.append(f"{row} ({entry.case.id})")
            else:
                quote = f' ("{excerpt(entry.case.user_input, 40)}")' if len(names) < _QUOTED_DRAFTS else ""
                names.append(row + quote)
        for tab, names in by_tab.items():
            more = f" and {len(names) - _NAMED_DRAFTS:,} more" if len(names) > _NAMED_DRAFTS else ""
            self.bank.warnings.append(
                f"{tab}: skipped {counted(len(names), 'draft')} with a question but nothing to grade it by: "
                f"{', '.join(names[:_NAMED_DRAFTS])}{more}. Add an expected answer, a rule or tests."
            )


def _repeated_id(entry: Entry, first: Entry) -> str:
    error = (
        f'{entry.id_place}: the id "{entry.case.id}" is already used in {first.id_place}. '
        "Give each case an id of its own."
    )
    if entry.table is None:
        return error
    flags = map_flags(entry.table, tuple(entry.table.columns["id"]), "metadata")
    if entry.table is first.table:
        return f"{error} If the column holds no ids, add {flags}."
    return f"{error} If each tab only numbers its own rows, add {flags}."


def is_present(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a name that is too long, for one
        return False


def _has_own_key(case: Case) -> bool:
    """Shared rules alone do not make a draft into a case."""
    rules = case.must_include + case.must_not_include
    return bool(case.expected or case.coding) or any(rule.source is None for rule in rules)
