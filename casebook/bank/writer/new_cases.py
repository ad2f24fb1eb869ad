"""Which cases are new to a bank, and the ids that they get."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from casebook.bank.bank import Bank, CaseTable
from casebook.cases.case import Case
from casebook.cases.ids import derived_id, id_with_attachments

_NUMBERED = re.compile(r"(?!Q-\d{8}$)(\D*|.*\D[-_ /])(\d{1,6})")
_FIRST_ID = "CASE-001"


def split_new(bank: Bank, cases: Iterable[Case]) -> tuple[list[Case], list[tuple[Case, Case]]]:
    """The cases that the bank lacks, and each of the others with its like in the bank.

    A case is known by its question, so rules that were edited since it was added are never added again.
    """
    held: dict[object, list[Case]] = {}
    for case in bank.cases + bank.drafts:
        held.setdefault(_question(case), []).append(case)
    distinct: dict[tuple[object, str], Case] = {}
    for case in cases:
        distinct.setdefault((_question(case), case.key_hash), case)
    likes: dict[tuple[object, str], Case] = {}
    # Where cases share a question, those with the same key pair off first.
    for exactly in (True, False):
        for identity, case in distinct.items():
            rows = [] if identity in likes else held.get(identity[0], [])
            if like := next((row for row in rows if not exactly or _own_key(row) == _own_key(case)), None):
                likes[identity] = like
                rows.remove(like)
    new = [case for identity, case in distinct.items() if identity not in likes]
    return new, [(case, likes[identity]) for identity, case in distinct.items() if identity in likes]


def _own_key(case: Case) -> tuple[str, ...]:
    rules = case.must_include + case.must_not_include
    return case.expected.strip(), *(rule.text for rule in rules if rule.source is None)


def _question(case: Case) -> object:
    if case.coding and case.coding.problem:
        return case.coding.problem
    texts = [case.system_prompt, *(turn.content for turn in case.conversation), case.user_input]
    texts += [*case.next_turns, *(repr(tool) for tool in case.tools)]
    texts += [each.sha256 for each in case.attachments]
    return tuple(" ".join(unicodedata.normalize("NFC", text).split()) for text in texts)


class IdAllocator:
    """Gives out ids that are free, in the bank's own numbering where it has one."""

    def __init__(self, bank: Bank, table: CaseTable | None, coming: Sequence[Case]) -> None:
        self._taken = set(bank.places)
        self._reserved = {case.id for case in coming}
        self._unwritten: set[str] = set()
        self._has_ids = table is None or "id" in table.columns
        ids = table.below(table.columns["id"][0]) if table and self._has_ids else list(bank.places)
        numbered = [found for text in ids if self._has_ids and (found := _NUMBERED.fullmatch(text.strip()))]
        self._last = numbered[-1][0] if numbered else None
        if self._has_ids and not bank.places and not numbered:
            self._last = _FIRST_ID[:-1] + "0"
        self._taken |= {found[0] for found in numbered}
        if self._last and (found := _NUMBERED.fullmatch(self._last)):
            alike = (_NUMBERED.fullmatch(text) for text in (*self._taken, self._last))
            self._last = max(
                (each for each in alike if each and each[1] == found[1]), key=lambda each: int(each[2])
            )[0]

    def named(self, case: Case) -> Case:
        derived = id_with_attachments(derived_id(case.user_input, case.conversation), case.attachments)
        wanted = case.id or self._next() or derived
        name, copy = wanted, 1
        while name in self._taken or (name != case.id and name in self._reserved):
            copy += 1
            name = f"{wanted}-{copy}"
        self._taken.add(name)
        if not case.id and not self._has_ids and name == wanted:
            self._unwritten.add(name)
        return replace(case, id=name)

    def goes_unwritten(self, case_id: str) -> bool:
        """A tab with no id column gets none for an id that comes from the question anyway."""
        return case_id in self._unwritten

    def _next(self) -> str | None:
        if self._last:
            prefix = self._last.rstrip("0123456789")
            digits = self._last[len(prefix) :]
            self._last = f"{prefix}{int(digits) + 1:0{len(digits)}}"
        return self._last
