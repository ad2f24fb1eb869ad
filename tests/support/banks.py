"""A small bank, and the score tabs and journals that running it leaves."""

import json

import openpyxl

from tests.support.workbooks import make_workbook, read_tab, tab_of

HEADERS = ["id", "question", "must_include", "must_not_include"]
CAPITALS = {"FR": ("France", "Paris"), "IT": ("Italy", "Rome"), "PE": ("Peru", "Lima")}
ROWS = [
    [id, f"Capital of {land}?", f"Names {city}", "Names Atlantis"] for id, (land, city) in CAPITALS.items()
]


def make_bank(folder, rows=ROWS, headers=HEADERS, name="bank.xlsx", **tabs):
    return make_workbook(folder / name, {"Cases": [headers, *rows], **tabs})


def answers(*wrong):
    """Replies to `ROWS`, right for all but the `wrong` ids."""
    return {
        f"Capital of {land}?": "No idea." if id in wrong else f"It is {city}."
        for id, (land, city) in CAPITALS.items()
    }


def write_answers(path, pairs):
    path.write_text("".join(json.dumps({"id": id, "answer": answer}) + "\n" for id, answer in pairs))
    return path


def edit(path, tab, **cells):
    book = openpyxl.load_workbook(path)
    for name, value in cells.items():
        tab_of(book, tab)[name] = value
    book.save(path)


def score_table(path, tab):
    """The lines above a score tab's table as one text, and the table's rows by header."""
    rows = read_tab(path, tab)
    top = next(index for index, row in enumerate(rows) if row[0] in ("Case", "用例"))
    summary = "\n".join(str(cell) for row in rows[:top] for cell in row if cell)
    return summary, [dict(zip(rows[top], row, strict=True)) for row in rows[top + 1 :]]


def mark(path, tab, case, sample=None, **cells):
    """Fill in a row of a score tab: `verdict`, `category`, `note`, `reviewer`. Names the first cell."""
    book = openpyxl.load_workbook(path)
    rows = list(tab_of(book, tab).iter_rows())
    headers = [cell.value for cell in next(row for row in rows if row[0].value in ("Case", "用例"))]
    row = next(row for row in rows if row[0].value == case and sample in (None, row[1].value))
    first = headers.index("Your verdict" if headers[0] == "Case" else "你的判定")
    places = [row[first + ["verdict", "category", "note", "reviewer"].index(name)] for name in cells]
    for place, value in zip(places, cells.values(), strict=True):
        place.value = value
    book.save(path)
    return places[0].coordinate


def journal_path(folder, run=1, bank="bank"):
    return folder / "runs" / bank / str(run) / "journal.jsonl"


def journal(folder, run=1, kind=None, bank="bank"):
    records = map(json.loads, journal_path(folder, run, bank).read_bytes().split(b"\n")[:-1])
    return [record for record in records if kind in (None, record["type"])]


def case_json(folder, bank="bank"):
    return {case["id"]: case for case in json.loads((folder / "cases" / f"{bank}.json").read_bytes())}
