"""The pictures of a score tab's cases, each under its name in the Attachments column."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from casebook.attachments.previews import preview
from casebook.cases.case import Case
from casebook.reports.table_layout import row_height
from casebook.sheets.protocol import Tab, Thumbnail

_BOX = (112, 84)  # in pixels, within a column of 17 characters
_SHARPNESS = 2  # stored larger than it is shown, for fine screens and for zooming in
_MOST_AT_FULL_SIZE = 2  # more go two abreast, or the row would fill the screen
_MOST_IN_A_ROW = 8
_MARGIN = 4
_POINTS_PER_PIXEL = 0.75


def with_thumbnails(tab: Tab, cases: Sequence[Case], column: int, files: Path) -> Tab:
    """`cases` are those of the tab's last rows, which grow to make room."""
    small = cache(lambda attachment: preview(files, attachment, (_BOX[0] * _SHARPNESS, _BOX[1] * _SHARPNESS)))
    thumbnails, heights = [], dict(tab.heights)
    for row, case in enumerate(cases, len(tab.rows) - len(cases)):
        top = round(row_height([tab.rows[row][column]], [tab.widths[column]]) / _POINTS_PER_PIXEL)
        pictures = [each for each in case.attachments if each.is_picture][:_MOST_IN_A_ROW]
        abreast = 1 if len(pictures) <= _MOST_AT_FULL_SIZE else 2
        pitch, bottom = (_BOX[0] + _MARGIN) // abreast, top
        for number, attachment in enumerate(pictures):
            top = top if number % abreast else bottom
            if found := small(attachment):
                data, width, height = found
                scale = min(1, (pitch - _MARGIN) / width, _BOX[1] / abreast / height)
                width, height = max(1, round(width * scale)), max(1, round(height * scale))
                left = _MARGIN + number % abreast * pitch
                thumbnails.append(Thumbnail(row, column, left, top, width, height, data, attachment.name))
                bottom = max(bottom, top + height + _MARGIN)
                heights[row] = max(heights.get(row, 0), bottom * _POINTS_PER_PIXEL)
    return replace(tab, heights=heights, thumbnails=thumbnails)
