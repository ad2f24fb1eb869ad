"""Looking inside workbooks with lxml and zipfile alone, and building ones that openpyxl cannot."""

import os
import posixpath
import zipfile
from functools import cache
from pathlib import Path

from lxml import etree

from casebook.sheets.protocol import Cell, Chart, Dropdown, Span, Style, Tab
from tests.support.workbooks import make_workbook

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SHEET = "xl/worksheets/sheet1.xml"
INDEX_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"}
SCHEMAS = os.environ.get("CASEBOOK_ECMA_SCHEMAS")
_SCHEMA_FILES = {
    "worksheet": "sml",
    "workbook": "sml",
    "styleSheet": "sml",
    "table": "sml",
    "chartSpace": "dml-chart",
    "wsDr": "dml-spreadsheetDrawing",
    "Types": "opc-contentTypes",
    "Relationships": "opc-relationships",
}
HEADER = Style(bold=True, color="FFFFFF", fill="1F3864", border=True)
BODY = Style(wrap=True, border=True)


def score_tab(number=1, cases=3):
    rows = [[Cell(f"[casebook run r{number}]", Style(italic=True))]]
    rows.append([Cell(header, HEADER) for header in ("Case", "Score", "Answer", "Your verdict")])
    for case in range(cases):
        rows.append([Cell(f"C-{case}", BODY), Cell(case, BODY), Cell("=1+1\x1b", BODY), Cell(None, BODY)])
    verdicts = Dropdown(Span(2, 3, cases + 1, 3), ("Pass", "Fail", "Bad case"))
    layout = {"widths": [12, 8, 40, 16], "heights": {0: 24}, "header_row": 1, "frozen_columns": 1}
    return Tab(
        f"Run {number}", f"run r{number}", rows, merges=[Span(0, 0, 0, 3)], dropdowns=[verdicts], **layout
    )


def overview(rates=(0.5, None, 0.75)):
    rows = [[Cell("[casebook overview]")], [Cell("Run", HEADER), Cell("Pass rate", HEADER)]]
    rows += [[Cell(f"Run {run}"), Cell(rate, Style(percent=True))] for run, rate in enumerate(rates, 1)]
    last = len(rates) + 1
    chart = Chart("Pass rate <by> run", Span(1, 0, last, 0), (Span(1, 1, last, 1),), Span(1, 3, 16, 10))
    return Tab("Overview", "overview", rows, header_row=1, chart=chart, rewrite=True)


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def compressed_parts(path):
    data = Path(path).read_bytes()
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
    found = {}
    for entry in entries:
        lengths = data[entry.header_offset + 26 : entry.header_offset + 30]
        start = (
            entry.header_offset + 30 + sum(int.from_bytes(lengths[at : at + 2], "little") for at in (0, 2))
        )
        found[entry.filename] = data[start : start + entry.compress_size]
    return found


def change_parts(path, changes):
    """Each change is new content, None to delete the part, or a pair of old and new text."""
    content = parts(path)
    for name, change in changes.items():
        if isinstance(change, tuple):
            old, new = (text.encode() for text in change)
            assert old in content[name], content[name]
            change = content[name].replace(old, new)
        content[name] = change
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in content.items():
            if data is not None:
                archive.writestr(name, data)
    return path


def add_part(path, name, content, link_type, content_type):
    link = f'<Relationship Id="rId{name[3:6]}" Type="{link_type}" Target="/{name}"/></Relationships>'
    changes = {name: content, "xl/_rels/workbook.xml.rels": ("</Relationships>", link)}
    override = f'<Override PartName="/{name}" ContentType="{content_type}"/></Types>'
    return change_parts(path, changes | {"[Content_Types].xml": ("</Types>", override)})


def raw_workbook(path, rows, after="", strings=None):
    """A workbook whose one tab, Cases, has the given XML for its rows."""
    make_workbook(path, {"Cases": [["x"]]})
    sheet = f'<worksheet xmlns="{MAIN}"><dimension ref="A1"/><sheetData>{rows}</sheetData>{after}</worksheet>'
    change_parts(path, {SHEET: sheet})
    if strings is not None and "xl/sharedStrings.xml" in parts(path):
        change_parts(path, {"xl/sharedStrings.xml": f'<sst xmlns="{MAIN}">{strings}</sst>'})
    elif strings is not None:
        content_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
        table = f'<sst xmlns="{MAIN}">{strings}</sst>'
        add_part(path, "xl/sharedStrings.xml", table, f"{LINKS}/sharedStrings", content_type)
    return path


def child_names(xml):
    return [etree.QName(child).localname for child in etree.fromstring(xml)]


def loose_ends(path):
    """Parts that nothing links to, and links or content types whose part is missing."""
    content = {name.lower(): data for name, data in parts(path).items() if not name.endswith("/")}
    reached, waiting = {"[content_types].xml"}, [""]
    while waiting:
        folder, name = posixpath.split(waiting.pop())
        links = posixpath.join(folder, "_rels", f"{name}.rels")
        if links in content and links not in reached:
            reached.add(links)
            for link in etree.fromstring(content[links]):
                if link.get("TargetMode") != "External":
                    target = posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:].lower()
                    reached.add(target)
                    waiting.append(target)
    overrides = etree.fromstring(content["[content_types].xml"]).iterfind("{*}Override")
    return (reached ^ set(content)) | {part.get("PartName")[1:].lower() for part in overrides} - set(content)


def schema_errors(data):
    """What the ECMA-376 schemas in CASEBOOK_ECMA_SCHEMAS find wrong with a part."""
    root = etree.fromstring(data)
    name = etree.QName(root)
    if name.localname not in _SCHEMA_FILES:
        return set()
    # The schemas leave out extensions that a reader may ignore, and `xml:space`, which Excel writes too.
    for element in list(root.iter("{*}AlternateContent", "{*}revisionPtr")):
        element.getparent().remove(element)
    for element in root.iter("{*}*"):
        for attribute in list(element.attrib):
            if attribute.startswith("{") and "relationships}" not in attribute:
                del element.attrib[attribute]
    schema = _schema(_SCHEMA_FILES[name.localname], name.namespace)
    schema.validate(root)
    return {error.message for error in schema.error_log}


@cache
def _schema(stem, namespace):
    documents = (etree.parse(path) for path in sorted(Path(SCHEMAS).rglob(f"{stem}.xsd")))
    return etree.XMLSchema(
        next(one for one in documents if one.getroot().get("targetNamespace") == namespace)
    )
