"""The samples, files and figures that a statement points to. None may be a hidden test or a solution."""

import hashlib
import posixpath
import re
from collections.abc import Sequence

from msgspec import Struct

from casebook.problems.problem import Problem

_OPTIONS = r"\*?(?:\[[^\]]*\])*"
_SAMPLE = re.compile(rf"\\(?:displaysample|displaysampleinteraction|includesample){_OPTIONS}\{{([^{{}}]*)\}}")
_SAMPLE_PLACE = re.compile(r"\\(?:nextsample|remainingsamples)\b(?:\{\})?")
_INPUT = re.compile(rf"\\(input|verbatiminput|VerbatimInput|lstinputlisting){_OPTIONS}\{{([^{{}}]*)\}}")
_FIGURE = re.compile(
    rf"\\includegraphics{_OPTIONS}\{{(?P<tex>[^{{}}]*)\}}"
    r"|\\illustration\{[^{}]*\}\s*\{(?P<illustration>[^{}]*)\}"
    r"|!\[[^\]\n]*\]\(<?(?P<markdown>[^\s()<>]+)>?(?: [^()\n]*)?\)"
    r"""|<img\b[^<>]*?\bsrc=["'](?P<html>[^"'<>]+)["'][^<>]*>"""
)
SENDABLE = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
_LONGEST = 20_000


class Statement(Struct, frozen=True):
    text: str
    samples: frozenset[str]  # the files that the text now holds
    figures: tuple[str, ...]  # the problem's files that can be sent as its figures
    unattached: tuple[str, ...]  # figures by name
    missing: tuple[str, ...]  # samples and files that could not be put in


def expand(problem: Problem, text: str, attached: Sequence[str] = ()) -> Statement:
    """`text` with its samples and files put in, and its figures named. `attached` are SHA-256 hashes."""
    if (contents := problem.contents) is None or problem.livecodebench:
        return Statement(text, frozenset(), (), (), ())
    samples: set[str] = set()
    figures: dict[str, None] = {}
    illustrations: dict[str, None] = {}  # often only a photograph, so they give way where room is short
    unattached: dict[str, None] = {}
    missing: list[str] = []

    def shown(name: str) -> str:
        data = problem.data(name).decode(errors="replace").rstrip("\n")
        cut = "\n(Only the start is shown.)" if len(data) > _LONGEST else ""
        return f"```text\n{data[:_LONGEST]}\n```{cut}"

    def lacking(kind: str, name: str) -> str:
        missing.append(name)
        return f"({kind} {posixpath.basename(name)} is not shown.)"

    def sample(found: re.Match[str]) -> str:
        if transcript := _find(problem, found[1], (".interaction",)):
            samples.add(transcript)
            return f"Lines after > are your program's, and lines after < the judge's:\n{shown(transcript)}"
        given, wanted = _find(problem, found[1], (".in",)), _find(problem, found[1], (".ans", ".out"))
        if not given or not wanted:
            return lacking("The sample", found[1])
        samples.add(given)
        return f"Sample input:\n{shown(given)}\nSample output:\n{shown(wanted)}"

    def included(found: re.Match[str]) -> str:
        if (name := _find(problem, found[2], ("", ".tex"))) is None:
            return lacking("The file", found[2])
        if found[1] != "input":
            return shown(name)
        return without_comments(problem.data(name).decode(errors="replace")).strip()

    def figure(found: re.Match[str]) -> str:
        name = next(filter(None, found.groups()), "").strip()
        file = _find(problem, name, ("", *SENDABLE))
        label = posixpath.basename(file or name)[:80]
        if file and (sha256 := hashlib.sha256(contents.read(file)).hexdigest()) in attached:
            return f"[Figure: attachment {attached.index(sha256) + 1}]"
        unattached[file or name] = None
        if file and file.lower().endswith(SENDABLE):
            (illustrations if found["illustration"] else figures)[file] = None
        return f"[{'Illustration' if found['illustration'] else 'Figure'} {label}: not shown]"

    text = _FIGURE.sub(figure, _SAMPLE.sub(sample, _SAMPLE_PLACE.sub("", _INPUT.sub(included, text))))
    sendable = tuple(figures | illustrations)
    return Statement(text, frozenset(samples), sendable, tuple(unattached), tuple(missing))


def without_comments(tex: str) -> str:
    """Comments are the authors' notes, and may give the solution away."""
    return re.sub(r"(?m)^[ \t]*%.*\n?|(?<!\\)%.*", "", tex)


def _find(problem: Problem, reference: str, endings: tuple[str, ...]) -> str | None:
    """A path is written from wherever the contest was typeset, so its longest end that fits is taken."""
    assert problem.contents is not None
    parts = [part for part in reference.strip().split("/") if part not in ("", ".", "..")]
    if "secret" in parts:
        return None
    for start in range(len(parts)):
        for folder in (problem.statement_folder, "", "data", "attachments", "data/sample"):
            for ending in endings:
                name = posixpath.join(folder, *parts[start:]) + ending
                if name in problem.contents and _is_public(problem, name):
                    return name
    return None


def _is_public(problem: Problem, name: str) -> bool:
    if any(name in (test.input, test.answer) for test in problem.tests if not test.visible):
        return False
    if any(name in (one.input, one.output) for one in problem.examples):
        return True
    if name.startswith(("statement/", "problem_statement/", "attachments/", "data/sample/")):
        return not posixpath.basename(name).startswith("solution")
    private = ("data/", "testdata/", "tests/", "submissions/", "solution")
    return name.lower().endswith(SENDABLE) and not name.startswith(private)
