"""What shows only once a tab's rows are read: keys that name no option, and rows that a comma broke."""

import re

from casebook.bank.bank import Bank, CaseTable
from casebook.bank.roles import map_flags
from casebook.cases.case import Case
from casebook.cases.choices import right_letters
from casebook.text import counted, excerpt

_LETTERS = frozenset("ABCDE")
_CHOOSING = re.compile(r"\bwhich\b|following|下列|以下|哪", re.I)
_BARRED = re.compile(r"\w[^|]*(?:(?<! )\|\w[^|]*)+")
_LISTS_OPTIONS = re.compile(r"(?<![A-Za-z])[Bb](?![A-Za-z])")


def warn_of_choices(table: CaseTable, cases: dict[int, Case], bank: Bank) -> None:
    """`cases` is by row."""
    if "expected" not in table.columns:
        return
    key = table.columns["expected"][0]
    for row, case in cases.items():
        if case.options and case.expected and not right_letters(case.expected, case.options):
            bank.warnings.append(
                f'{table.cell(row, key)}: "{excerpt(case.expected, 40)}" is not the letter or the text of '
                "one of the row's options, so a judge compares the answer with it. "
                "Write the right letters there."
            )
    if any("options" in doubt.choices for doubt in table.doubts):
        return
    lettered = [(row, case) for row, case in cases.items() if case.expected in _LETTERS]
    bare = [row for row, case in lettered if not case.options and not _LISTS_OPTIONS.search(case.user_input)]
    stray = table.others or any(_CHOOSING.search(cases[row].user_input) for row in bare)
    if bare and stray and 2 * len(lettered) > len(cases) > 1 and "attachments" not in table.columns:
        unused = tuple(index for index in table.others.values() if table.text(bare[0], index).strip())
        advice = 'Write them in a column "options".'
        if unused and "options" not in table.columns:
            flags = map_flags(table, unused, "options") if len(unused) == 1 else '--map "HEADER=options"'
            advice = f"If columns hold them, add {flags} for each."
        bank.warnings.append(
            f"{table.cell(bare[0], key)}: the key is a letter, but the model is shown no options "
            f"({counted(len(bare), 'such row')}). {advice}"
        )


def broken_by_comma(table: CaseTable, row: int) -> str | None:
    """In a typed CSV file, an unquoted comma pushes the end of a cell into the next column."""
    cells, width = table.grid.rows[row], len(table.headers)
    overflows = len(cells) > width and any(cell.strip() for cell in cells[width:])
    question = table.columns.get("user_input", [width])[0]
    asked, after = table.text(row, question), table.text(row, question + 1)
    continues = after[:1] == " " and after.endswith("?") and asked[-1:].isalnum()
    if not overflows and not continues:
        return None
    cause = f"has more cells than its {counted(width, 'header')}" if overflows else "has half a question"
    return (
        f"{table.place}, row {row + 1} {cause}, so a comma has probably split one. Put double quotes round "
        "text that holds a comma, or give the last column a header."
    )


def warn_of_bars(table: CaseTable, cases: dict[int, Case], bank: Bank) -> None:
    """In some sheets `a|b` asks for both, and in others for either."""
    barred = [
        (row, rule)
        for row, case in cases.items()
        for rule in case.must_include
        if "|" in rule.text and not rule.mechanical and _BARRED.fullmatch(rule.text)
    ]
    if barred:
        row, rule = barred[0]
        bank.warnings.append(
            f'{table.row(row)}: "{excerpt(rule.text)}" is judged as one rule '
            f"({counted(len(barred), 'such rule')} "
            'in all). If each part is needed, give it a line of its own. If one is enough, write "or" for '
            "the bar."
        )
