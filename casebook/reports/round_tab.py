"""A round's tab: who went out, then the review's tables one under another."""

from msgspec.structs import replace

from casebook.history.hash_chain import FORMAT
from casebook.reports import styles
from casebook.reports.rounds import PlayedRound, setting_of, tables_of, verdict_of
from casebook.sheets.protocol import Cell, Tab

_CENTRED_HEADER = replace(styles.HEADER, align="center")
_FIRST_WIDTH, _WIDTH, _POINTS_PER_LINE = 32, 17, 13.5


def round_tab(played: PlayedRound, name: str, digest: str) -> Tab:
    """`digest` is of the line that decided the round."""
    mark = f"royale v{FORMAT} {played.decision.tournament} {played.decision.round} {digest}"
    rows = [
        [Cell(played.title, styles.TITLE)],
        [Cell(verdict_of(played.decision, played.say), styles.LEAD)],
        [Cell(setting_of(played), styles.LINE)],
        [Cell(f"[casebook {mark}]", styles.FAINT)],
    ]
    heights = {0: 22.0}
    for table in tables_of(played):
        first, *rest = table.headers
        rows += [[], [Cell(table.title, styles.LEAD)]]
        heights[len(rows)] = (1 + max(map(len, rest)) // _WIDTH) * _POINTS_PER_LINE + 5
        rows += [
            [Cell(first, styles.HEADER), *(Cell(header, _CENTRED_HEADER) for header in rest)],
            *table.rows,
        ]
        rows += [[Cell(table.note, styles.FAINT)]] if table.note else []
    widths = [_FIRST_WIDTH, *[_WIDTH] * (max(map(len, rows)) - 1)]
    return Tab(name=name, signature=mark, rows=rows, widths=widths, heights=heights)
