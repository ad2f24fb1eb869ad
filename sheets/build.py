"""Build each starter workbook from the TOML file beside it: python sheets/build.py"""

import io
import re
import textwrap
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.drawing.image import Image as SheetImage
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet
from PIL import Image, ImageDraw

from casebook.bank.headers import header_for

Source = dict[str, Any]

# A header's colour tells who sees its column: the model, only the graders, or only people.
PROMPT, KEY, LABEL = "1F4E79", "2E6B4F", "595F69"
COLUMNS = {
    "id": (12, LABEL),
    "user_input": (44, PROMPT),
    "expected": (38, KEY),
    "must_include": (42, KEY),
    "must_not_include": (30, KEY),
    "score_weights": (11, KEY),
    "pass_score": (13, KEY),
    "failure_category": (20, LABEL),
    "domain": (18, LABEL),
    "tags": (12, LABEL),
    "difficulty": (12, LABEL),
    "enabled": (11, LABEL),
    "system_prompt": (36, PROMPT),
    "conversation": (38, PROMPT),
    "attachments": (26, PROMPT),
    "options": (18, PROMPT),
    "variable": (12, PROMPT),
    "tests": (38, KEY),
}
SHORT_HEADERS = {"user_input": "question", "score_weights": "weights"}
DROPDOWN_ROWS = 2000
LINE_HEIGHT = 14

FONT = Font(name="Arial", size=10)
WRAPPED = Alignment(vertical="top", wrap_text=True)
RULED = Border(*[Side(style="thin", color="D9DDE3")] * 4)


def build(source: Source) -> Workbook:
    book = Workbook()
    book.remove(book.worksheets[0])
    book.properties.creator = "casebook"
    add_cases(book.create_sheet(source["cases_tab"]), source)
    prompts = [source["prompt_headers"], *source["prompts"]]
    add_table(book.create_sheet(source["prompts_tab"]), prompts, [(12, LABEL), (80, PROMPT), (44, LABEL)])
    tests = book.create_sheet(source["tests_tab"])
    add_table(
        tests, [source["test_headers"], *source["tests"]], [(12, LABEL), (30, KEY), (20, KEY), (12, LABEL)]
    )
    add_dropdown(tests, "D", [source["yes"], source["no"]])
    add_guide(book.create_sheet(source["guide_tab"]), source)
    return book


def add_cases(sheet: Worksheet, source: Source) -> None:
    language = source["language"]
    short = {"variable": source["variable_header"]} | (SHORT_HEADERS if language == "en" else {})
    rows = [[short.get(column) or header_for(column, language) for column in COLUMNS]]
    for number, case in enumerate(source["cases"], 1):
        cells = {"id": f"CASE-{number:03}", "enabled": source["yes"], **case}
        texts = (cells.get(column, "") for column in COLUMNS)
        rows.append([text if isinstance(text, str) else "\n".join(text) for text in texts])
    add_table(sheet, rows, list(COLUMNS.values()))
    for row, case in enumerate(source["cases"], 1):
        if "chart" in case:
            add_chart(sheet, row, case["chart"])
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = sheet.dimensions
    dropdowns = {
        "failure_category": source["categories"],
        "domain": list(dict.fromkeys(case["domain"] for case in source["cases"])),
        "difficulty": source["difficulties"],
        "enabled": [source["yes"], source["no"]],
    }
    for column, choices in dropdowns.items():
        add_dropdown(sheet, get_column_letter(list(COLUMNS).index(column) + 1), choices)


def add_chart(sheet: Worksheet, row: int, bars: dict[str, int]) -> None:
    """A bar chart as a picture, over the row's cell under attachments."""
    chart = Image.new("RGB", (360, 240), "white")
    draw = ImageDraw.Draw(chart)
    for index, (label, height) in enumerate(bars.items()):
        left = 35 + 105 * index
        draw.rectangle((left, 195 - 22 * height, left + 80, 195), f"#{PROMPT}")
        draw.text((left + 40, 217), label, "black", anchor="mm", font_size=28)
    chart.save(data := io.BytesIO(), "PNG")
    column, pixel = list(COLUMNS).index("attachments"), 9525
    corners = (AnchorMarker(column, x * pixel, row, y * pixel) for x, y in ((6, 6), (171, 116)))
    sheet.add_image(SheetImage(data), TwoCellAnchor("twoCell", *corners))
    sheet.row_dimensions[row + 1].height = 92


def add_table(sheet: Worksheet, rows: Sequence[Sequence[str]], columns: Sequence[tuple[int, str]]) -> None:
    """Every column is formatted as text, so that `007`, `3, 1` and `- a rule` stay as they are typed."""
    for index, (width, colour) in enumerate(columns, 1):
        column = sheet.column_dimensions[get_column_letter(index)]
        column.width, column.font, column.alignment, column.number_format = width, FONT, WRAPPED, "@"
        for number, row in enumerate(rows, 1):
            cell = sheet.cell(number, index, row[index - 1] or None)
            cell.font, cell.alignment, cell.border, cell.number_format = FONT, WRAPPED, RULED, "@"
        header = sheet.cell(1, index)
        header.font = Font(name=FONT.name, size=10, bold=True, color="FFFFFF")
        header.fill = PatternFill("solid", start_color=colour)
        header.alignment = Alignment(vertical="center")
    sheet.row_dimensions[1].height = 24
    # Previews and some programs do not fit a row to its text when they open a file.
    for number, row in enumerate(rows[1:], 2):
        lines = max(count_lines(text, width) for text, (width, _) in zip(row, columns, strict=True))
        sheet.row_dimensions[number].height = 7 + LINE_HEIGHT * lines
    sheet.freeze_panes = "A2"


def count_lines(text: str, width: int) -> int:
    """A Chinese character is as wide as two letters."""
    lines = re.sub(r"[^\x00-\x7f]", "xx", text).split("\n")
    return sum(len(textwrap.wrap(line, width)) or 1 for line in lines)


def add_dropdown(sheet: Worksheet, letter: str, choices: Sequence[str]) -> None:
    """It offers choices, and accepts other text too."""
    dropdown = DataValidation(type="list", formula1=f'"{",".join(choices)}"', allow_blank=True)
    dropdown.add(f"{letter}2:{letter}{DROPDOWN_ROWS}")
    sheet.add_data_validation(dropdown)


def add_guide(sheet: Worksheet, source: Source) -> None:
    sheet.sheet_view.showGridLines = False
    sheet.column_dimensions["A"].width = 22
    sheet.column_dimensions["B"].width = 110
    title = sheet.cell(1, 1, source["guide_title"])
    title.font = Font(name=FONT.name, size=16, bold=True, color=PROMPT)
    title.alignment = Alignment(vertical="center")
    sheet.row_dimensions[1].height = 38
    for number, (topic, text) in enumerate(source["guide"], 2):
        sheet.row_dimensions[number].height = 48
        fonts = Font(name=FONT.name, size=10, bold=True, color=PROMPT), FONT
        for index, (value, font) in enumerate(zip((topic, text), fonts, strict=True), 1):
            cell = sheet.cell(number, index, value)
            cell.font, cell.border = font, Border(top=RULED.top)
            cell.alignment = Alignment(vertical="center", wrap_text=True)


if __name__ == "__main__":
    for path in sorted(Path(__file__).parent.glob("starter*.toml")):
        build(tomllib.loads(path.read_text(encoding="utf-8"))).save(path.with_suffix(".xlsx"))
