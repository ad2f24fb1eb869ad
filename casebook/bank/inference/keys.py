"""Which columns grade: the expected answer, rules, what only the judge reads, and labels to be given."""

from casebook.bank import cell_shapes as shapes
from casebook.bank.header_hints import expected_thing, is_about_retrieval, words_of
from casebook.bank.headers import KEY_COLUMNS, closest_column, column_of, is_category, squeezed
from casebook.bank.inference.open_columns import OpenColumns
from casebook.bank.inference.options import names_options, option_groups
from casebook.bank.label_cells import fallback_rule

_WANTING = tuple(column for column in KEY_COLUMNS if column != "must_not_include")


def find_expected(columns: OpenColumns) -> None:
    _release_citations(columns)
    for index in columns.hinted("reply"):
        if shapes.are_compliances(columns.cells(index)):
            columns.hints[index] = "wrong answers"
    for index in columns.hinted("hand-off"):
        if not shapes.are_switches(columns.cells(index)):
            columns.hints[index] = "expectation"
    if columns.has("expected") or not (found := _answers(columns)):
        return
    columns.take("expected", found[0])
    # `Best answer 2` and `Best answer 3` are other right answers.
    if others := [index for index in found[1:] if columns.stem(index) == columns.stem(found[0])]:
        columns.take("background", *others)


def _release_citations(columns: OpenColumns) -> None:
    """Beside the answers, a `reference` may only say where they were found."""
    reference = columns.only("expected")
    if reference is None or columns.has(*KEY_COLUMNS[1:]) or not shapes.are_sources(columns.cells(reference)):
        return
    answers = columns.hinted("expected", "answer") or _quiz_keys(columns)
    if answers and not columns.was_metadata(answers[0]):
        columns.hints[columns.release("expected")] = "note"


def _answers(columns: OpenColumns) -> list[int]:
    """The likeliest first. The vaguer a header is, the less else the tab may have to grade by."""
    if named := columns.hinted("expected"):
        named.sort(key=lambda index: "sql" in words_of(columns.header(index)))  # the way to the answer
        return [index for index in named if not shapes.are_sources(columns.cells(index))] or named
    if columns.has(*KEY_COLUMNS) or columns.hinted("behaviour"):
        return _telling(columns, columns.hinted("behaviour"))
    ruled = _rule_columns(columns, columns.hinted("points", "keywords", "any keyword", "forbidden", "rules"))
    if not ruled and (answers := columns.hinted("answer")):
        return answers
    if quiz := _quiz_keys(columns):
        return quiz
    # Beside marks, a bare reply is more likely one that was marked.
    replies = [] if ruled or columns.hinted("verdict", "label") else columns.hinted("reply")
    return replies if len(replies) == 1 else []


def _telling(columns: OpenColumns, indexes: list[int]) -> list[int]:
    return [index for index in indexes if not shapes.are_flags(columns.cells(index))]


def _quiz_keys(columns: OpenColumns) -> list[int]:
    """Under any header but a model's, the only column of the options' letters is the key."""
    if not option_groups(columns):
        return []
    correct = [index for index in columns.left() if squeezed(columns.header(index)) == "correct"]
    if named := columns.hinted("answer", "label", "reply") + correct:
        return named
    unknown = [index for index in columns.left() if columns.hints.get(index) in (None, "expectation")]
    lettered = [index for index in unknown if len(columns.cells(index)) > 4 and names_options(columns, index)]
    return lettered if len(lettered) == 1 and not columns.hinted("verdict") else []


def _rule_columns(columns: OpenColumns, indexes: list[int]) -> list[int]:
    """`Must include: 42` is a rule, and a column of yes and no under `Forbidden` is not."""
    found = []
    for index in indexes:
        header, hint = columns.header(index), columns.hints[index]
        if hint in ("points", "forbidden") and header.isascii() and closest_column(header):
            columns.hints[index] = None  # a slip of the hand, which is worth mending
        elif hint == "keywords" or not shapes.are_flags(columns.cells(index)):
            found.append(index)
    return found


def take_rules(columns: OpenColumns) -> None:
    wanted = _rule_columns(columns, columns.hinted("points", "keywords"))
    # `Point 1` and `Point 2` are one list. Beside another list, or a quiz's key, it may be an old one.
    keyed = columns.has("must_include", "options")
    for index in wanted:
        if keyed or columns.stem(index) != columns.stem(wanted[0]):
            columns.doubt([index], "looks like rules", "must_include")
        else:
            columns.take("must_include", index)
    for index in _rule_columns(columns, columns.hinted("forbidden")):
        columns.take("must_not_include", index)
    for index in columns.hinted("any keyword"):
        columns.take("must_include", index)
    for index in columns.hinted("calls", "forbidden calls"):
        column = "must_include" if columns.hints[index] == "calls" else "must_not_include"
        if shapes.are_tools(columns.header(index), columns.cells(index)):
            columns.take(column, index)
    sided = columns.has("must_include", "must_not_include")
    for index in _rule_columns(columns, columns.hinted("rules")):
        if sided or shapes.are_single_words(columns.cells(index)):
            columns.doubt([index], "looks like rules", "rules")
        else:
            columns.take("rules", index)
    for index in columns.hinted("bare keywords"):
        if columns.has(*KEY_COLUMNS):
            columns.doubt(
                [index], "may hold words that the answer needs, or only tags", "must_include", "tags"
            )
        else:
            columns.take("must_include", index)


def take_descriptions(columns: OpenColumns) -> None:
    """Prose about the right answer, such as an `expected conclusion`, grades if nothing else does."""
    described = [
        index
        for index in columns.left()
        if expected_thing(columns.header(index))
        and columns.hints.get(index) in (None, "expectation", "note")
        and shapes.are_sentences(columns.cells(index))
    ]
    if not columns.has(*_WANTING):
        if len(described) == 1 and not columns.table.doubts:
            columns.take("expected", *described)
        described = []
    # More right answers, beside the one that grades, help the judge to accept another wording.
    more = [
        index
        for index in (columns.hinted("expected") if columns.has("expected") else ())
        if expected_thing(columns.header(index)) or words_of(columns.header(index)).endswith(" answers")
    ]
    for index in _telling(columns, columns.hinted("background", "behaviour") + more + described):
        if not shapes.are_sources(columns.cells(index)):
            columns.take("background", index)


def take_labels(columns: OpenColumns) -> None:
    """Flags for whether to refuse or escalate, and with no other key, the labels that an answer must give."""
    table = columns.table
    keyless = not columns.has(*KEY_COLUMNS) and not any("expected" in each.choices for each in table.doubts)
    flags = columns.hinted("refusal", "answerable")
    refusals = [index for index in flags if shapes.are_switches(columns.cells(index))]
    expected = [at for at in columns.left() if at not in refusals and columns.cells(at)]
    # A sheet that names the documents to be found tests a search, and its labels may well be theirs.
    if keyless and any(is_about_retrieval(columns.header(index)) for index in expected):
        return
    labels = [index for index in expected if keyless and expected_thing(columns.header(index))]
    if len(labels) == 1 and not shapes.are_tools(columns.header(labels[0]), columns.cells(labels[0])):
        columns.take("expected", *labels)
    elif labels:
        columns.take("must_include", *labels)
        table.labelling.update(labels)
    for index in refusals[:1]:
        # With no answers to go by, a flag for what can be answered would pass anything said with confidence.
        if columns.has(*KEY_COLUMNS) or columns.hints[index] == "refusal":
            columns.take("must_not_include", index)
    for index in columns.hinted("hand-off") if columns.has(*KEY_COLUMNS) else ():
        columns.take("must_not_include", index)


def take_fallbacks(columns: OpenColumns) -> None:
    """A row that has no answer on purpose says why in another column: `unanswerable`, or what to do."""
    table = columns.table
    described = [*columns.left(), *table.columns.get("background", ()), *table.columns.get("domain", ())]
    telling = [index for index in described if index not in table.mapped and _says_what_to_do(columns, index)]
    keys = [index for column in KEY_COLUMNS for index in table.columns.get(column, ())]
    rows = range(table.header_row + 1, len(table.grid.rows)) if telling else ()
    keyless = [row for row in rows if not any(table.text(row, index).strip() for index in keys)]
    for index in telling:
        graded = [fallback_rule(columns.header(index), table.text(row, index).strip()) for row in keyless]
        # In a tab with no key, the other rows' would be missed. To release 0.1.0 such rows were drafts.
        if any(graded) and (keys or all(graded)) and not columns.has_released_runs:
            table.fallbacks.append(index)


def _says_what_to_do(columns: OpenColumns, index: int) -> bool:
    header = columns.header(index)
    if column_of(header):
        return is_category(header)
    starts = ("expect", "answertype", "期望", "预期")
    return columns.hints.get(index) in ("behaviour", "kind", "domain") or squeezed(header).startswith(starts)
