"""A native line chart, which stays linked to its cells."""

import math
from itertools import cycle

from msgspec.structs import replace

from casebook.sheets.cells import fit
from casebook.sheets.excel.package import Package
from casebook.sheets.excel.ranges import formula_reference
from casebook.sheets.excel.xml_editor import escape
from casebook.sheets.number_formats import general
from casebook.sheets.protocol import Chart, Span, Tab
from casebook.text import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLORS = ("0072B2", "D55E00", "009E73", "CC79A7", "E69F00", "56B4E9", "000000", "999999")
_MOST_SERIES = 255
_LONGEST_LABEL = 255
_FAINT_LINE = '<c:spPr><a:ln w="9525"><a:solidFill><a:srgbClr val="D9D9D9"/></a:solidFill></a:ln></c:spPr>'


def add_chart(package: Package, drawing_part: str, sheet_name: str, tab: Tab, chart: Chart) -> str:
    """Add the chart's part, and return the XML that places it in the drawing."""
    link = package.attach(drawing_part, "chart", "xl/charts/chart{}.xml", "drawingml.chart")
    package.create(link.part, _chart(package, chart, _Source(sheet_name, tab)))
    return _anchor(package, chart, link.id)


class _Source:
    """References to cells, each with a copy of their values for viewers that do not look them up."""

    def __init__(self, name: str, tab: Tab) -> None:
        self._name = name
        self._rows = tab.rows

    def texts(self, span: Span) -> str:
        values = self._values(span)
        points = {
            at: _label(value if isinstance(value, str) else general(value)) for at, value in values.items()
        }
        return self._reference("str", span, points)

    def numbers(self, span: Span) -> str:
        values = self._values(span).items()
        points = {
            at: general(value) for at, value in values if not isinstance(value, str) and math.isfinite(value)
        }
        return self._reference("num", span, points)

    def _values(self, span: Span) -> dict[int, str | float]:
        rows = self._rows[span.top : span.bottom + 1]
        values = (row[span.left].value if span.left < len(row) else None for row in rows)
        return {index: value for index, value in enumerate(values) if value is not None}

    def _reference(self, kind: str, span: Span, points: dict[int, str]) -> str:
        code = "<c:formatCode>0%</c:formatCode>" if kind == "num" else ""
        cached = "".join(f'<c:pt idx="{index}"><c:v>{text}</c:v></c:pt>' for index, text in points.items())
        return (
            f"<c:{kind}Ref><c:f>{escape(formula_reference(self._name, span))}</c:f><c:{kind}Cache>{code}"
            f'<c:ptCount val="{span.bottom - span.top + 1}"/>{cached}</c:{kind}Cache></c:{kind}Ref>'
        )


def _label(text: str) -> str:
    return escape(fit(printable(text), _LONGEST_LABEL))


def _namespaces(package: Package) -> str:
    return (
        f'xmlns:a="{package.namespace("drawingml", "main")}" '
        f'xmlns:c="{package.namespace("drawingml", "chart")}" xmlns:r="{package.link_namespace}"'
    )


def _anchor(package: Package, chart: Chart, chart_id: str) -> str:
    place = chart.place
    corners = "".join(
        f"<xdr:{name}><xdr:col>{column}</xdr:col><xdr:colOff>0</xdr:colOff>"
        f"<xdr:row>{row}</xdr:row><xdr:rowOff>0</xdr:rowOff></xdr:{name}>"
        for name, row, column in (("from", place.top, place.left), ("to", place.bottom + 1, place.right + 1))
    )
    return (
        f'<xdr:twoCellAnchor editAs="oneCell">{corners}<xdr:graphicFrame macro=""><xdr:nvGraphicFramePr>'
        '<xdr:cNvPr id="2" name="Chart 1"/><xdr:cNvGraphicFramePr/></xdr:nvGraphicFramePr>'
        '<xdr:xfrm><a:off x="0" y="0"/><a:ext cx="0" cy="0"/></xdr:xfrm>'
        f'<a:graphic><a:graphicData uri="{package.namespace("drawingml", "chart")}">'
        f'<c:chart r:id="{chart_id}"/></a:graphicData></a:graphic></xdr:graphicFrame><xdr:clientData/>'
        "</xdr:twoCellAnchor>"
    )


def _chart(package: Package, chart: Chart, source: _Source) -> str:
    labels = source.texts(replace(chart.labels, top=chart.labels.top + 1))
    spans = enumerate(zip(chart.series[:_MOST_SERIES], cycle(_COLORS)))
    series = "".join(_series(index, span, color, labels, source) for index, (span, color) in spans)
    ticks = '<c:majorTickMark val="none"/><c:minorTickMark val="none"/><c:tickLblPos val="nextTo"/>'
    return (
        f'<c:chartSpace {_namespaces(package)}><c:roundedCorners val="0"/><c:chart>'
        '<c:title><c:tx><c:rich><a:bodyPr/><a:p><a:r><a:rPr sz="1200" b="1"/>'
        f'<a:t>{_label(chart.title)}</a:t></a:r></a:p></c:rich></c:tx><c:overlay val="0"/></c:title>'
        '<c:autoTitleDeleted val="0"/><c:plotArea><c:layout/>'
        f'<c:lineChart><c:grouping val="standard"/><c:varyColors val="0"/>{series}<c:marker val="1"/>'
        '<c:axId val="1"/><c:axId val="2"/></c:lineChart>'
        '<c:catAx><c:axId val="1"/><c:scaling><c:orientation val="minMax"/></c:scaling><c:delete val="0"/>'
        f'<c:axPos val="b"/>{ticks}{_FAINT_LINE}<c:crossAx val="2"/><c:crosses val="autoZero"/></c:catAx>'
        '<c:valAx><c:axId val="2"/><c:scaling><c:orientation val="minMax"/><c:max val="1"/><c:min val="0"/>'
        f'</c:scaling><c:delete val="0"/><c:axPos val="l"/><c:majorGridlines>{_FAINT_LINE}</c:majorGridlines>'
        f'<c:numFmt formatCode="0%" sourceLinked="0"/>{ticks}{_FAINT_LINE}<c:crossAx val="1"/>'
        '<c:crosses val="autoZero"/><c:crossBetween val="between"/><c:majorUnit val="0.25"/></c:valAx>'
        '</c:plotArea><c:legend><c:legendPos val="b"/><c:overlay val="0"/></c:legend>'
        '<c:plotVisOnly val="1"/><c:dispBlanksAs val="span"/></c:chart>'
        '<c:spPr><a:solidFill><a:srgbClr val="FFFFFF"/></a:solidFill></c:spPr></c:chartSpace>'
    )


def _series(index: int, span: Span, color: str, labels: str, source: _Source) -> str:
    paint = f'<a:solidFill><a:srgbClr val="{color}"/></a:solidFill>'
    return (
        f'<c:ser><c:idx val="{index}"/><c:order val="{index}"/>'
        f"<c:tx>{source.texts(replace(span, bottom=span.top))}</c:tx>"
        f'<c:spPr><a:ln w="25400" cap="rnd">{paint}</a:ln></c:spPr><c:marker><c:symbol val="circle"/>'
        f'<c:size val="7"/><c:spPr>{paint}<a:ln>{paint}</a:ln></c:spPr></c:marker><c:cat>{labels}</c:cat>'
        f'<c:val>{source.numbers(replace(span, top=span.top + 1))}</c:val><c:smooth val="0"/></c:ser>'
    )
