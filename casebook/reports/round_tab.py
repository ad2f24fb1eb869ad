"""A round's tab: who went out, then the review's tables one under another."""

from msgspec.structs import replace

from casebook.history.chain import FORMAT
from casebook.reports import looks
from casebook.reports.rounds import Played, setting_of, tables_of, verdict_of
from casebook.sheets.protocol import Cell, Tab

_CENTRED_HEADER = replace(looks.HEADER, align="center")
_FIRST_WIDTH, _WIDTH, _POINTS_PER_LINE = 32, 17, 13.5


def round_tab(played: Played, name: str, digest: str) -> Tab:
    """`digest` is of the line that decided the round."""
    mark = f"royale v{FORMAT} {played.decision.tournament} {played.decision.round} {digest}"
    rows = [
        [Cell(played.title, looks.TITLE)],
        [Cell(verdict_of(played.decision, played.say), looks.LEAD)],
        [Cell(setting_of(played), looks.LINE)],
        [Cell(f"[casebook {mark}]", looks.FAINT)],
    ]
    heights = {0: 22.0}
    for table in tables_of(played):
        first, *rest = table.headers
        rows += [[], [Cell(table.title, looks.LEAD)]]
        heights[len(rows)] = (1 + max(map(len, rest)) // _WIDTH) * _POINTS_PER_LINE + 5
        rows += [
            [Cell(first, looks.HEADER), *(Cell(header, _CENTRED_HEADER) for header in rest)],
            *table.rows,
        ]
        rows += [[Cell(table.note, looks.FAINT)]] if table.note else []
    widths = [_FIRST_WIDTH, *[_WIDTH] * (max(map(len, rows)) - 1)]
    return Tab(name=name, mark=mark, rows=rows, widths=widths, heights=heights)
