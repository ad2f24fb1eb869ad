"""`{{Header}}` in a row's question, turns and system prompt, and in the prompt versions."""

from collections.abc import Iterator

from msgspec.structs import replace

from casebook.bank.bank import Bank, CaseTable, quoted
from casebook.bank.headers import TEMPLATES, VARIABLE, role_of
from casebook.bank.roles import map_flags
from casebook.bank.row_reader import cell_text
from casebook.bank.variables import index_named, is_part_of_key
from casebook.cases.case import Case
from casebook.cases.ids import derived_id
from casebook.cases.placeholders import filled, names_in
from casebook.text import excerpt


def unfilled_in_prompts(bank: Bank) -> Iterator[str]:
    """A prompt version serves every tab, and the column that it names may be on only some."""
    for name in dict.fromkeys(name for text in bank.prompts.values() for name in names_in(text)):
        lacking = [table for table in bank.tables if index_named(table, name) is None]
        if 0 < len(lacking) < len(bank.tables):
            tabs = quoted([table.grid.name for table in lacking])
            yield (
                f"{bank.name}: a prompt version names {{{{{name}}}}}, which is sent as typed from the tabs "
                f"that have no such column: {tabs}. Add the column there, or choose other tabs with --tab."
            )


class Templates:
    """Fills the cases of one table, and adds the problems with their placeholders to the bank."""

    def __init__(self, table: CaseTable, bank: Bank) -> None:
        self._table, self._bank = table, bank
        self._indexes = table.columns.get(VARIABLE, [])
        self._templates = [index for column in TEMPLATES for index in table.columns.get(column, ())]
        self._templates = [at for at in self._templates if any("{{" in cell for cell in table.below(at))]
        self._found: dict[str, int | None] = {}
        self._of_prompts = {
            name: index
            for version, text in bank.prompts.items()
            for name in names_in(text)
            if (index := self._index(name, f'{bank.name}, prompt version "{excerpt(version, 40)}"'))
            is not None
        }

    def filled(self, case: Case, row: int, *, has_id: bool) -> Case:
        table = self._table
        own = dict(self._names(row)) if self._templates else {}
        if not own and not self._of_prompts:
            return case
        values = {
            name: cell_text(table.text(row, at)).strip() for name, at in (own | self._of_prompts).items()
        }
        for name, index in own.items():
            if not values[name]:
                self._bank.warnings.append(
                    f"{table.cell(row, index)} is blank, so {{{{{name}}}}} is filled with nothing. Fill it "
                    "in, unless that is what you are testing."
                )
        case = replace(
            case,
            system_prompt=filled(case.system_prompt, values),
            conversation=tuple(replace(t, content=filled(t.content, values)) for t in case.conversation),
            next_turns=tuple(filled(turn, values) for turn in case.next_turns),
            variables={name: values[name] for name in self._of_prompts},
        ).asking(filled(case.stem, values), case.passage, case.options)
        return (
            case
            if has_id or case.coding
            else replace(case, id=derived_id(case.user_input, case.conversation))
        )

    def _names(self, row: int) -> Iterator[tuple[str, int]]:
        for at in self._templates:
            for name in names_in(self._table.text(row, at)):
                if (index := self._index(name, self._table.cell(row, at))) is not None:
                    yield name, index

    def _index(self, name: str, place: str) -> int | None:
        """The column that fills a name. One that may not is reported where it is first named."""
        if name not in self._found:
            index = index_named(self._table, name)
            self._found[name] = index if index in self._indexes else None
            if index is not None and index not in self._indexes:
                self._report(f"{place} names {{{{{name}}}}}", index)
        return self._found[name]

    def _report(self, start: str, index: int) -> None:
        table = self._table
        column, header = table.column_at(index), excerpt(table.headers[index], 40)
        send = map_flags(table, (index,), VARIABLE)
        if is_part_of_key(table, index):
            self._bank.errors.append(
                f'{start}, but the column "{header}" is a part of the answer key, which a model never sees. '
                "Take the name out, or name another column."
            )
        elif index not in table.mapped and (column is None or role_of(column) == "label"):
            kept = map_flags(table, (index,), column or "metadata")
            if not any(VARIABLE in doubt.choices and index in doubt.indexes for doubt in table.doubts):
                self._bank.warnings.append(
                    f'{start}, which is sent as typed, since the column "{header}" is not for the model. '
                    f"To fill it in, add {send}. To leave it, add {kept}."
                )
