"""A run as JUnit XML: one test case for each sample. A fault is an error, and never a failure."""

from collections import Counter
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from casebook.reports.markdown import confirmation_sentence
from casebook.reports.results import CaseResult, Comparison, Flip, RunReport
from casebook.reports.sentences import Sentences
from casebook.text import excerpt, printable

_LONGEST_TEXT = 10_000
_SKIPPED = {"undecided": "Undecided: the judges are tied", "excluded": "Excluded: marked as a bad case"}
_MET = {True: "kept", False: "not kept", None: "tied"}
_ENGLISH = Sentences("en")


def junit_xml(run: RunReport, bank: str) -> bytes:
    """Names leave out the run's number, so that a CI server can follow a case from build to build."""
    statuses = Counter(result.status for result in run.results)
    totals = {
        "tests": len(run.results),
        "failures": statuses["fail"],
        "errors": statuses["ungraded"],
        "skipped": statuses["undecided"] + statuses["excluded"],
        "time": f"{sum(map(_seconds, run.results)):.3f}",
    }
    root = Element("testsuites", {"name": "casebook"} | {name: str(value) for name, value in totals.items()})
    suite = _add(root, "testsuite", name=f"{bank} · {run.model}", timestamp=run.started_at[:19], **totals)
    _add_properties(suite, run)
    flips = {flip.id: flip for flip in run.comparison.flips} if run.comparison else {}
    for result in run.results:
        name = result.id if result.sample == 1 else f"{result.id} [sample {result.sample}]"
        case = _add(suite, "testcase", classname=bank, name=name, time=f"{_seconds(result):.3f}")
        flip = flips.get(result.id)
        _add_outcome(case, result, _flip_lines(flip, run.comparison) if flip and run.comparison else [])
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def _add_properties(suite: Element, run: RunReport) -> None:
    values = {
        "run": run.run,
        "baseline": run.comparison and run.comparison.baseline,
        "model": run.model,
        "prompt_version": run.prompt_version,
        "environment": run.environment,
        "mode": run.mode,
        "judges": ", ".join(run.judges) or None,
        "pass_rate": run.pass_rate,
        "gate_failures": " ".join(run.gate_failures) or None,
    }
    properties = _add(suite, "properties")
    for name, value in values.items():
        if value is not None:
            _add(properties, "property", name=name, value=value)


def _add_outcome(case: Element, result: CaseResult, flip_lines: list[str]) -> None:
    if result.status == "fail":
        reason = result.failure_reason or "Failed"
        rules = [f"Rule {rule.id}, {_MET[rule.met]}: {rule.text}" for rule in result.rules]
        overruled = result.graded_status != "fail"
        marked = [f"A colleague failed it. The graders said: {result.graded_status}."] if overruled else []
        text = "\n".join([reason, *marked, *flip_lines, *rules])
        _add(case, "failure", text, message=excerpt(reason, 300), type=result.category or "failed")
    elif result.status == "ungraded":
        fault = result.fault or "Ungraded"
        _add(case, "error", fault, message=excerpt(fault, 300), type="ungraded")
    elif result.status != "pass":
        _add(case, "skipped", message=_SKIPPED[result.status])
    if result.answer and result.status != "pass":
        _add(case, "system-out", result.answer)


def _flip_lines(flip: Flip, comparison: Comparison) -> list[str]:
    line = f"{flip.change.capitalize()} since run {comparison.baseline}. {_ENGLISH.cause(flip.cause)}"
    return [line, confirmation_sentence(flip.confirmation, comparison)] if flip.confirmation else [line]


def _seconds(result: CaseResult) -> float:
    return (result.usage.latency_ms or 0) / 1000 if result.usage else 0


def _add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    """XML cannot hold control characters, even escaped, so they are spelled out."""
    element = ElementTree.SubElement(parent, tag, {k: printable(str(v)) for k, v in attributes.items()})
    element.text = printable(text[:_LONGEST_TEXT]) + ("…" if len(text) > _LONGEST_TEXT else "") or None
    return element
