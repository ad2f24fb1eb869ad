"""What floats over a tab that casebook makes: its chart and its thumbnails."""

import hashlib
from collections.abc import Sequence

from casebook.sheets.excel.anchors import EMU_PER_PIXEL
from casebook.sheets.excel.charts import add_chart
from casebook.sheets.excel.package import Package
from casebook.sheets.excel.xml_editor import quoted
from casebook.sheets.protocol import Tab, Thumbnail
from casebook.text import printable


def add_drawing(package: Package, sheet_part: str, sheet_name: str, tab: Tab) -> str | None:
    """Return the id of the link to the tab's drawing, if it has anything to show."""
    chart = tab.chart
    if chart and (not chart.series or chart.labels.bottom <= chart.labels.top):
        chart = None
    if not chart and not tab.thumbnails:
        return None
    drawing = package.attach(sheet_part, "drawing", "xl/drawings/drawing{}.xml", "drawing")
    anchors = [add_chart(package, drawing.part, sheet_name, tab, chart)] if chart else []
    link_ids = _add_media(package, drawing.part, tab.thumbnails)
    anchors += map(_anchor, tab.thumbnails, link_ids, range(3, 3 + len(link_ids)))
    namespaces = {"xdr": "spreadsheetDrawing", "a": "main", "c": "chart"}
    declared = " ".join(
        f'xmlns:{key}="{package.namespace("drawingml", name)}"' for key, name in namespaces.items()
    )
    package.create(
        drawing.part, f'<xdr:wsDr {declared} xmlns:r="{package.link_namespace}">{"".join(anchors)}</xdr:wsDr>'
    )
    return drawing.id


def _add_media(package: Package, drawing: str, thumbnails: Sequence[Thumbnail]) -> list[str]:
    """Named by its hash, a picture is stored once however many score tabs show it."""
    parts = [f"xl/media/casebook{hashlib.sha256(each.data).hexdigest()[:16]}.jpeg" for each in thumbnails]
    for part, thumbnail in zip(parts, thumbnails, strict=True):
        if part not in package.archive:
            package.archive.put(part, [thumbnail.data])
    link_ids = package.link_pictures(drawing, list(dict.fromkeys(parts))) if parts else {}
    return [link_ids[part] for part in parts]


def _anchor(thumbnail: Thumbnail, link_id: str, number: int) -> str:
    """With both corners in one cell, a picture follows its row through a sort and hides with it."""
    left, top, width, height = (
        pixels * EMU_PER_PIXEL
        for pixels in (thumbnail.left, thumbnail.top, thumbnail.width, thumbnail.height)
    )
    corners = "".join(
        f"<xdr:{name}><xdr:col>{thumbnail.column}</xdr:col><xdr:colOff>{across}</xdr:colOff>"
        f"<xdr:row>{thumbnail.row}</xdr:row><xdr:rowOff>{down}</xdr:rowOff></xdr:{name}>"
        for name, across, down in (("from", left, top), ("to", left + width, top + height))
    )
    return (
        f'<xdr:twoCellAnchor editAs="twoCell">{corners}<xdr:pic><xdr:nvPicPr>'
        f'<xdr:cNvPr id="{number}" name="Picture {number}" descr={quoted(printable(thumbnail.description))}/>'
        '<xdr:cNvPicPr><a:picLocks noChangeAspect="1"/></xdr:cNvPicPr></xdr:nvPicPr>'
        f'<xdr:blipFill><a:blip r:embed="{link_id}"/><a:stretch><a:fillRect/></a:stretch></xdr:blipFill>'
        f'<xdr:spPr><a:xfrm><a:off x="0" y="0"/><a:ext cx="{width}" cy="{height}"/></a:xfrm>'
        '<a:prstGeom prst="rect"><a:avLst/></a:prstGeom></xdr:spPr></xdr:pic><xdr:clientData/>'
        "</xdr:twoCellAnchor>"
    )
