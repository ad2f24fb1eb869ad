"""Finding the diff in a reply."""

import re
from collections.abc import Iterator

from casebook.problems.repository.diffs import PatchError, parse_diff, split_lines, starts_file

_OPENING = re.compile(r"( *)(`{3,}|~{3,})[^`\n]*\n|<(patch|diff)>\s*")


def extract_diff(answer: str) -> str:
    """The reply's diff, or "". Blocks are joined; of two that change the same lines the later counts."""
    lines = split_lines(answer if answer.endswith("\n") else answer + "\n")
    first = next((index for index, line in enumerate(lines) if line.strip()), None)
    if first is not None and starts_file(lines, first):
        return _bare(lines)
    kept: list[tuple[str, set[tuple[str | None, str]]]] = []
    for block in filter(None, map(_bare, _blocks(lines))):
        edits = _edits(block)
        kept = [earlier for earlier in kept if earlier[1].isdisjoint(edits)] + [(block, edits)]
    return "".join(block for block, _ in kept) or _bare(lines)


def _bare(lines: list[str]) -> str:
    start = next((index for index in range(len(lines)) if starts_file(lines, index)), len(lines))
    return "".join(line for line in lines[start:] if not line.startswith("```"))


def _blocks(lines: list[str]) -> Iterator[list[str]]:
    remaining = iter(lines)
    for line in remaining:
        if opening := _OPENING.fullmatch(line):
            indent, closing = opening[1] or "", opening[2] or f"</{opening[3]}>"
            block = []
            for inner in remaining:
                # A fence that is indented further is an unchanged line of a Markdown file.
                if inner.removeprefix(indent).rstrip() == closing:
                    break
                block.append(inner.removeprefix(indent))
            yield block


def _edits(diff: str) -> set[tuple[str | None, str]]:
    """The places that a diff changes, by file and old text, so that a second try can replace the first."""
    try:
        patches = parse_diff(diff)
    except PatchError:
        return set()
    edits = set()
    for patch in patches:
        for hunk in patch.hunks:
            removed = "".join(text for mark, text in hunk.lines if mark == "-")
            context = "".join(text for mark, text in hunk.lines if mark == " ")
            edits.add((patch.new or patch.old, removed or context))
    return edits
