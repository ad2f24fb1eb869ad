"""What the columns are for whose headers alone do not say: by their words, their cells and one another.

Sending a column by mistake can leak a key, and leaving one out blames the model for what it never saw.
So a column gets a use where nothing speaks against it, and is otherwise a `Doubt`.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from math import inf
from string import ascii_uppercase as LETTERS

from casebook.bank import cell_shapes as shapes
from casebook.bank import headers
from casebook.bank.bank import CaseTable, Doubt
from casebook.bank.header_hints import KEYLIKE, Hint, hint_of, hints_at_key, words_of
from casebook.bank.headers import KEY_COLUMNS, VARIABLE, column_of, squeezed
from casebook.bank.option_cells import key_style, option_mark, options_of
from casebook.bank.tool_cells import defines_tools
from casebook.cases.placeholders import name_key, names_in
from casebook.errors import CasebookError

_SAMPLE = 200
_BY_NAME: dict[str, Hint] = {"options": "options", "passage": "passage", "rules": "rules"}
_CORE: tuple[Hint, ...] = ("question", "expected", "answer", "points", "forbidden", "rules")
_FEWEST_ROWS = 5  # fewer cells show too little to go by
_PLAIN_TEXT = ("content", "text", "内容", "文本")
_HELD = "was only a note in this bank's earlier runs"


class Inference:
    """`free` holds the columns that no flag and no spelling has settled. It is left with the unused ones."""

    def __init__(
        self, table: CaseTable, free: list[int], *, was_metadata: Callable[[int], bool], ids: set[str]
    ) -> None:
        self._table, self._free, self._was_metadata, self._ids = table, free, was_metadata, ids
        self._cells: dict[int, list[str]] = {}
        self._named = {index: column_of(table.headers[index]) for index in free}
        self._hints = {
            index: _BY_NAME.get(named) if named else hint_of(table.headers[index])
            for index, named in self._named.items()
        }

    def settle(self, prompts: Iterable[str], has_tools_tab: bool) -> None:
        self._question()
        self._spelled(has_tools_tab)
        self._variables(prompts)
        self._expected()
        self._options()
        self._rules()
        self._sent()
        self._labels()
        self._rest()

    def _sample(self, index: int) -> list[str]:
        if index not in self._cells:
            filled = self._table.below(index)
            spread = (cell.strip() for cell in filled[:: len(filled) // _SAMPLE + 1])
            self._cells[index] = [cell for cell in spread if not shapes.says_nothing(cell)]
        return self._cells[index]

    def _open(self) -> list[int]:
        return [index for index in self._free if index not in self._table.withheld]

    def _hinted(self, *hints: Hint) -> list[int]:
        """The filled columns with these hints, in the hints' order. With no rows yet, words decide."""
        blank = len(self._table.grid.rows) == self._table.header_row + 1
        found = ((hint, at) for hint in hints for at in self._open() if self._hints.get(at) == hint)
        return [at for hint, at in found if self._sample(at) or (blank and hint in _CORE)]

    def _has(self, *columns: str) -> bool:
        return any(column in self._table.columns for column in columns)

    def _take(self, column: str, *indexes: int) -> None:
        if any(map(self._was_metadata, indexes)):
            self._doubt(indexes, _HELD, column)
            return
        table = self._table
        table.columns[column] = sorted([*table.columns.get(column, []), *indexes])
        table.inferred.update(indexes)
        self._free[:] = [index for index in self._free if index not in indexes]

    def _doubt(self, indexes: Collection[int], reason: str, *choices: str) -> None:
        self._table.doubts.append(Doubt(tuple(indexes), reason, choices))
        self._table.withheld.update(indexes)

    def _release(self, column: str) -> int:
        """Take back a column whose cells belie its header."""
        (index,) = self._table.columns.pop(column)
        self._free.append(index)
        return index

    def _only(self, column: str) -> int | None:
        """The one column of that name, if its spelling gave it the name and no flag did."""
        indexes = self._table.columns.get(column, [])
        return indexes[0] if len(indexes) == 1 and indexes[0] not in self._table.mapped else None

    def _question(self) -> None:
        table = self._table
        if (asked := self._only("user_input")) is not None and squeezed(table.headers[asked]) == "input":
            # Under an instruction, the input is what to carry it out on.
            for index in self._hinted("message"):
                if squeezed(table.headers[index]) == "instruction" and not self._was_metadata(index):
                    table.columns["passage"] = [
                        *table.columns.get("passage", []),
                        *table.columns.pop("user_input"),
                    ]
                    self._take("user_input", index)
        if self._has("user_input"):
            return
        problem = self._only("problem")
        if problem is not None and self._sample(problem) and shapes.are_prose(self._sample(problem)):
            table.columns["user_input"] = table.columns.pop("problem")
        if self._has("user_input", "problem"):
            return
        hints: Sequence[Hint] = ("question", "message", "about a question")
        for hint in hints:
            found = [index for index in self._hinted(hint) if not shapes.are_flags(self._sample(index))]
            if hint == "about a question":
                found = [index for index in found if shapes.are_questions(self._sample(index))]
            if len(found) > 1:
                found = [index for index in found if shapes.are_questions(self._sample(index))] or found
            if len(found) == 1 and not shapes.are_messages(self._sample(found[0])):
                self._take("user_input", *found)
            if found:
                return
        if len(found := self._unheaded_questions()) == 1:
            self._take("user_input", *found)

    def _unheaded_questions(self) -> list[int]:
        """Beside answers, under a header that says nothing: questions, or else the tab's only prose."""
        if not self._has("expected") and not self._hinted("expected", "answer"):
            return []
        table = self._table
        vague = [
            index
            for index in self._open()
            if len(self._sample(index)) >= _FEWEST_ROWS
            and (self._hints[index] is None or squeezed(table.headers[index]) in _PLAIN_TEXT)
            and not self._named[index]
            and not headers.closest_column(table.headers[index])
            and not hints_at_key(table.headers[index])
        ]
        asking = [index for index in vague if shapes.are_questions(self._sample(index), share=0.8)]
        prose = [index for index in vague if shapes.size(self._sample(index)) > 20]
        plain = len(prose) == 1 and squeezed(table.headers[prose[0]]) in _PLAIN_TEXT
        return asking or (prose if plain else [])

    def _spelled(self, has_tools_tab: bool) -> None:
        for index in self._open():
            column, cells = self._named.get(index), self._sample(index)
            if column == "tools" and not (has_tools_tab or any(map(defines_tools, cells))):
                continue
            if column == "attachments" and shapes.are_flags(cells):
                continue
            if column in ("attachments", "background", "next_turns", "tools"):
                self._take(column, index)
            elif self._hints.get(index) == "picture" and self._holds_pictures(index):
                if hints_at_key(self._table.headers[index]):
                    self._doubt([index], "may show the answer", "attachments")
                else:
                    self._take("attachments", index)

    def _holds_pictures(self, index: int) -> bool:
        return shapes.are_files(self._sample(index)) or any(
            at == index for _, at in self._table.grid.pictures
        )

    def _variables(self, prompts: Iterable[str]) -> None:
        table = self._table
        texts = [
            text
            for name in headers.TEMPLATES
            for at in table.columns.get(name, ())
            for text in table.below(at)
        ]
        names = {name_key(name) for text in (*texts, *prompts) for name in names_in(text)}
        if not names:
            return
        if "language" in names and self._only("language") is not None and not self._has("tests", "problem"):
            self._release("language")
        for index in self._open():
            name = name_key(table.headers[index])
            keylike = self._hints.get(index) in KEYLIKE or name == "follow up"
            if name in names and not keylike:
                self._take(VARIABLE, index)

    def _expected(self) -> None:
        reference = self._only("expected")
        answers = [] if self._has(*KEY_COLUMNS[1:]) else self._hinted("expected", "answer")
        if (
            reference is not None
            and answers
            and shapes.are_sources(self._sample(reference))
            and not self._was_metadata(answers[0])
        ):
            self._hints[self._release("expected")] = "note"
        if self._has("expected"):
            return
        found = self._hinted("expected")
        found = [index for index in found if not shapes.are_sources(self._sample(index))] or found
        ruled = self._has(*KEY_COLUMNS) or any(
            self._holds_rules(index) for index in self._hinted("points", "keywords", "forbidden", "rules")
        )
        if not found and not self._has(*KEY_COLUMNS) and not self._hinted("behaviour"):
            found = [] if ruled else self._hinted("answer")
            if not found and self._option_groups():
                found = self._hinted("answer", "label", "reply") + self._headed("correct")
            # Beside marks, a bare reply is more likely one that was marked.
            if not found and not ruled and not self._hinted("verdict", "label"):
                found = self._hinted("reply")
                found = found if len(found) == 1 else []
        if found := found or [
            at for at in self._hinted("behaviour") if not shapes.are_flags(self._sample(at))
        ]:
            self._take("expected", found[0])
            # `Best answer 2` and `Best answer 3` are other right answers.
            if others := [index for index in found[1:] if self._stem(index) == self._stem(found[0])]:
                self._take("background", *others)

    def _stem(self, index: int) -> str:
        return squeezed(self._table.headers[index]).rstrip("0123456789")

    def _headed(self, name: str) -> list[int]:
        return [index for index in self._open() if squeezed(self._table.headers[index]) == name]

    def _holds_rules(self, index: int) -> bool:
        """`Must include: 42` is a rule, and a column of yes and no under `Forbidden` is not."""
        header, hint = self._table.headers[index], self._hints[index]
        if hint in ("points", "forbidden") and header.isascii() and headers.closest_column(header):
            self._hints[index] = None  # a slip of the hand, which is worth mending
            return False
        return hint == "keywords" or not shapes.are_flags(self._sample(index))

    def _option_groups(self) -> list[list[int]]:
        """Columns headed A, B, C or 1, 2, 3, and columns that hold all of a row's options."""
        table = self._table
        runs: dict[str, dict[str, int]] = {}
        for index in sorted({*self._open(), *table.columns.get("options", ())}):
            header = squeezed(table.headers[index])
            if mark := option_mark(header):
                runs.setdefault(header.replace(mark, "") if mark in header else "", {})[mark] = index
        groups = []
        for run in runs.values():
            for marks in (LETTERS.lower(), [*map(str, range(26))], [*map(str, range(1, 27))]):
                if len(run) > 1 and set(run) == set(marks[: len(run)]):
                    groups.append([run[mark] for mark in marks[: len(run)]])
        return groups + [[index] for index in self._hinted("options")]

    def _options(self) -> None:
        table = self._table
        if mapped := table.columns.get("options"):
            group = next((each for each in self._option_groups() if set(mapped) <= set(each)), mapped)
            self._free[:] = [index for index in self._free if index not in group]
            table.columns["options"] = group
            table.key_style = key_style(self._keyed(group), option_mark(squeezed(table.headers[group[0]])))
            return
        for group in self._option_groups():
            mark = option_mark(squeezed(table.headers[group[0]]))
            style = key_style(self._keyed(group), mark)
            if style in ("letters", "texts", f"from {mark}") and not self._has("options"):
                self._take("options", *group)
                if self._has("options"):
                    table.columns["options"], table.key_style = group, style
            elif any(map(self._sample, group)):
                self._doubt(group, "may hold options, but the keys are not their letters or texts", "options")

    def _keyed(self, group: list[int]) -> list[tuple[str, Sequence[str]]]:
        table = self._table
        rows = range(table.header_row + 1, len(table.grid.rows))
        keyed = []
        for key in table.columns.get("expected", [])[:1]:
            for row in rows[:: len(rows) // (10 * _SAMPLE) + 1]:
                try:
                    options: Sequence[str] = options_of([table.text(row, index) for index in group])
                except CasebookError:
                    options = ()
                keyed.append((table.text(row, key).strip(), options))
        return keyed

    def _rules(self) -> None:
        wanted = list(filter(self._holds_rules, self._hinted("points", "keywords")))
        # `Point 1` and `Point 2` are one list. Beside another list, or a quiz's key, it may be an old one.
        keyed = self._has("must_include", "options")
        for index in wanted:
            if keyed or self._stem(index) != self._stem(wanted[0]):
                self._doubt([index], "looks like rules", "must_include")
            else:
                self._take("must_include", index)
        for index in filter(self._holds_rules, self._hinted("forbidden")):
            self._take("must_not_include", index)
        sided = self._has("must_include", "must_not_include")
        for index in filter(self._holds_rules, self._hinted("rules")):
            cells = self._sample(index)
            if sided or (
                len(cells) > 3 and shapes.mostly(cells, lambda cell: cell.isascii() and cell.isalpha())
            ):
                self._doubt([index], "looks like rules", "rules")
            else:
                self._take("rules", index)
        for index in self._hinted("bare keywords"):
            if self._has(*KEY_COLUMNS):
                self._doubt(
                    [index], "may hold words that the answer needs, or only tags", "must_include", "tags"
                )
            else:
                self._take("must_include", index)
        # More right answers, beside the one that grades, help the judge to accept another wording.
        more = self._hinted("expected") if self._has("expected") and not self._has("options") else []
        more = [index for index in more if words_of(self._table.headers[index]).endswith(" answers")]
        for index in self._hinted("background", "behaviour") + more:
            cells = self._sample(index)
            if not shapes.are_flags(cells) and not shapes.are_sources(cells):
                self._take("background", index)

    def _sent(self) -> None:
        for index in self._hinted("passage"):
            if shapes.size(self._sample(index)) < 10 or shapes.are_sources(self._sample(index)):
                self._doubt([index], "is too short for a passage, or only names one", "passage")
            else:
                self._take("passage", index)
        for index in self._hinted("system"):
            if self._has("system_prompt"):
                self._doubt([index], "looks like a second system prompt", "system_prompt")
            else:
                self._take("system_prompt", index)
        for index in self._hinted("history"):
            turns = shapes.are_turns(self._sample(index))
            if turns and not self._has("conversation") and "history" in words_of(self._table.headers[index]):
                self._take("conversation", index)
            elif not shapes.are_flags(self._sample(index)):
                self._doubt([index], "may hold earlier turns", "conversation" if turns else "passage")

    def _labels(self) -> None:
        table = self._table
        first = [
            at
            for at in self._open()[:1]
            if at == 0 and words_of(table.text(table.header_row, 0)).endswith(" id")
        ]
        for index in self._hinted("id") + first:
            ids = [cell.strip() for cell in table.below(index)]
            distinct = len(set(ids)) == len(ids) and self._ids.isdisjoint(ids)
            if ids and distinct and shapes.are_names(ids) and not self._has("id"):
                self._take("id", index)
                break
        self._ids.update(cell.strip() for index in table.columns.get("id", ()) for cell in table.below(index))
        for column, found in (
            ("domain", self._hinted("domain", "kind")),
            ("difficulty", self._hinted("difficulty")),
        ):
            named = [index for index in found if shapes.are_names(self._sample(index))]
            if named and not self._has(column):
                self._take(column, named[0])

    def _rest(self) -> None:
        questions = [
            cell for index in self._table.columns.get("user_input", ()) for cell in self._sample(index)
        ]
        # The same few questions down a column are about something that differs from row to row.
        incomplete = not self._has("passage", "attachments", "options", VARIABLE) and (
            shapes.point_elsewhere(questions) or 2 * len(set(questions)) <= len(questions) > 3
        )
        if len(wrong := self._hinted("wrong answers")) > 1:
            self._doubt(wrong, "looks like wrong answers", "must_not_include")
        for index in self._open():
            if doubt := self._doubt_about(index, incomplete):
                self._doubt([index], *doubt)

    def _doubt_about(self, index: int, incomplete: bool) -> tuple[str, ...] | None:
        """The reason, then the choices."""
        header, hint, cells = self._table.headers[index], self._hints.get(index), self._sample(index)
        if hint == "screenshot":
            return "may be a part of the question, or a picture of a bad answer", "attachments"
        if column_of(header) or (not cells and option_mark(squeezed(header))):
            return None
        close = headers.closest_column(header) if hint in (None, "expectation", "about a question") else None
        if close and (not self._has(close) or close in headers.REPEATABLE_COLUMNS):
            return f'is not one that casebook knows. Did you mean "{close}"? It has no use yet', close
        if not cells or hint in ("note", "output", "id", "verdict"):
            return ("looks like rules", "rules") if hint == "note" and self._unruled(cells) else None
        if hint in ("file", "picture") and shapes.are_files(cells):
            return "may name files for the model, or only where the key came from", "attachments"
        # With an expected answer in place, a second one must not take its place.
        second = "background" if self._has("expected") else "expected"
        if hint in ("answer", "expected") or (hint == "reply" and not self._has("expected")):
            return "may hold right answers, or a model's answers for --answers-column", second
        if shapes.are_flags(cells) or (hint != "context" and shapes.are_sources(cells)):
            return None
        if hint == "context" and shapes.are_turns(cells) and not self._has("conversation"):
            return "may hold earlier turns, or evidence for the key", "conversation", "background"
        if hint == "context" or (hint == "text" and (incomplete or shapes.size(cells) > 40)):
            return "may be text that the question is about, or evidence for the key", "passage", "background"
        if hint == "wrong answers":
            return "looks like wrong answers", "must_not_include", "bad_answer"
        if hint in ("question", "message") and self._has("user_input") and shapes.size(cells) > 20:
            return "may be a part of what the model is asked", "passage", "system_prompt", "user_input"
        if hint == "domain" and not shapes.are_names(cells):
            return "may set the scene for the question", "passage", "system_prompt"
        if shapes.are_rules(cells) or (hint is None and headers.looks_like_rules(header)):
            return "looks like rules", headers.guess_key_column(header).replace("expected", second)
        if hint == "expectation" and not (self._has(*KEY_COLUMNS) and shapes.are_names(cells)):
            return "may be a part of the key", second, "must_include"
        if hint is None and shapes.size(cells) > (
            40 if incomplete else 300 if shapes.are_lists(cells) else inf
        ):
            return "may be the text that the questions are about", "passage", "background"
        return None

    def _unruled(self, cells: list[str]) -> bool:
        return bool(cells) and shapes.are_rules(cells)
