"""Pictures, and workbooks that hold them in each of the three ways."""

import base64
import io
import re
import zipfile

from openpyxl import Workbook
from openpyxl.drawing.image import Image as Floating
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from PIL import Image

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_LINKS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>'
)


def picture(colour="red", size=(40, 18), kind="PNG", **options):
    Image.new("RGB", size, colour).save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def pictures_in(messages):
    """The bytes of each picture in a request of OpenAI's form."""
    parts = [part for each in messages if isinstance(each["content"], list) for part in each["content"]]
    return [base64.b64decode(p["image_url"]["url"].partition(",")[2]) for p in parts if "image_url" in p]


def between(start, end):
    """An anchor from two corners, each `(column, pixels across, row, pixels down)`."""
    corners = (AnchorMarker(c, x * 9525, r, y * 9525) for c, x, r, y in (start, end))
    return TwoCellAnchor("twoCell", *corners)


def workbook_with(path, rows, pictures, way="floating", heights=None, merged=()):
    """`pictures` is a list of `(cell or anchor, bytes)`."""
    book = Workbook()
    sheet = book.active
    sheet.title = "Cases"
    for row in rows:
        sheet.append(row)
    for number, (place, data) in enumerate(pictures):
        if way == "floating":
            sheet.add_image(Floating(io.BytesIO(data)), place)
        else:
            sheet[place] = 900_000 + number
    for row, height in (heights or {}).items():
        sheet.row_dimensions[row].height = height
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(path)
    if way != "floating":
        rewrite(path, lambda parts: _place(parts, [data for _, data in pictures], way))
    return path


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    change(parts)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)


def _link(number, kind, target):
    return f'<Relationship Id="link{number}" Type="{_OFFICE}/{kind}" Target="{target}"/>'


def _place(parts, pictures, way):
    numbers = range(len(pictures))
    media = _LINKS.format("".join(_link(n, "image", f"/xl/media/placed{n}.png") for n in numbers))
    parts |= {f"xl/media/placed{n}.png": data for n, data in enumerate(pictures)}
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        b"<Override", b'<Default Extension="png" ContentType="image/png"/><Override', 1
    )

    def cell(found):
        n = int(found[2])
        if way == "wps":
            formula = f"DISPIMG(&quot;ID_{n}&quot;,1)"
            return f'<c r="{found[1]}" t="str"><f>_xlfn.{formula}</f><v>={formula}</v></c>'
        return f'<c r="{found[1]}" t="e" vm="{n + 1}"><v>#VALUE!</v></c>'

    sheet = parts["xl/worksheets/sheet1.xml"].decode()
    parts["xl/worksheets/sheet1.xml"] = re.sub(r'<c r="(\w+)" t="n"><v>9(0\d{4})</v></c>', cell, sheet)
    if way == "wps":
        shapes = "".join(
            f'<cellImage><pic><nvPicPr><cNvPr id="{n}" name="ID_{n}"/></nvPicPr>'
            f'<blipFill><blip r:embed="link{n}"/></blipFill></pic></cellImage>'
            for n in numbers
        )
        parts["xl/cellimages.xml"] = f'<cellImages xmlns="urn:wps" xmlns:r="{_OFFICE}">{shapes}</cellImages>'
        parts["xl/_rels/cellimages.xml.rels"] = media
        return

    def each(xml):
        return "".join(xml.format(n) for n in numbers)

    blocks, records = (
        each('<bk><extLst><ext><rvb i="{}"/></ext></extLst></bk>'),
        each('<bk><rc t="1" v="{}"/></bk>'),
    )
    contents = {
        "sheetMetadata": '<metadataTypes><metadataType name="XLRICHVALUE"/></metadataTypes>'
        f'<futureMetadata name="XLRICHVALUE">{blocks}</futureMetadata>'
        f"<valueMetadata>{records}</valueMetadata>",
        "rdRichValue": each('<rv s="0"><v>5</v><v>{}</v></rv>'),
        "rdRichValueStructure": '<s t="_localImage"><k n="CalcOrigin"/>'
        '<k n="_rvRel:LocalImageIdentifier"/></s>',
        "richValueRel": each('<rel r:id="link{}"/>'),
    }
    for kind, xml in contents.items():
        parts[f"xl/{kind}.xml"] = f'<root xmlns="urn:excel" xmlns:r="{_OFFICE}">{xml}</root>'
    parts["xl/_rels/richValueRel.xml.rels"] = media
    added = "".join(_link(kind, kind, f"{kind}.xml") for kind in contents) + "</Relationships>"
    links = "xl/_rels/workbook.xml.rels"
    parts[links] = parts[links].replace(b"</Relationships>", added.encode())
