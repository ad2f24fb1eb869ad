"""Finding the program in a model's reply."""

import re

from casebook.package_data import shipped
from casebook.problems.languages import TABLE, Language, load_languages, require_language

_OPENING = re.compile(r"([ \t]*)(?:[^`]*[\s:：.。])??(`{3,}|~{3,})[ \t]*\{?\.?([\w+#-]*)[^`]*")
_PROSE = re.compile(
    r"[*_>-]*\s?([A-Z][a-z']*[,:.!]? (?!in |if |is |and |or )[A-Za-z]"
    r"|[A-Z][a-z]+ is |[A-Z][\w ]+[:.!]\**$|[^\x00-\x7f])"
)


def extract_code(answer: str, language: Language | str) -> str | None:
    """The last block in the language; else the last unmarked one that looks like it; else bare code."""
    if isinstance(language, str):
        language = require_language(load_languages(shipped(TABLE).parents[1]), language)
    text = answer.replace("\r\n", "\n").removeprefix("\ufeff")
    before = text.partition("```")[0]
    if language.looks_like and re.match(language.looks_like, before[:500]) and _in_comment([before]):
        return _bare(text, language)  # the fence belongs to the code's own documentation
    blocks, outside = _split(text)
    marked = [code for tag, code in blocks if tag and language.reads(tag)]
    if marked:
        return marked[-1]
    unmarked = [code for tag, code in blocks if not tag or (tag == "c" and language.name == "cpp")]
    if likely := [code for code in unmarked if re.search(language.looks_like, code)]:
        return likely[-1]
    # Without a pattern, prose cannot be told from code, so only a reply with no blocks counts as bare.
    return _bare(outside, language) if language.looks_like or not blocks else None


def fenced(code: str, tag: str = "") -> str:
    """A code block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{tag}\n{code.removesuffix(chr(10))}\n{fence}"


def _split(text: str) -> tuple[list[tuple[str, str]], str]:
    """The blocks that hold something, each with its tag, and the text outside them."""
    blocks: list[tuple[str, list[str]]] = []
    outside: list[str] = []
    fence, indent = "", 0
    for line in text.split("\n"):
        stripped = line.strip()
        opening = _OPENING.fullmatch(line) if len(line) < 2000 and ("```" in line or "~~~" in line) else None
        alone = opening is not None and stripped.startswith(opening[2])
        # A tagged fence inside an untagged block shows that the block began at a stray closing fence.
        restarts = alone and opening and opening[3] and opening[2] == fence and not blocks[-1][0]
        # A fence that follows the opening one at once is a second wrapping of the same code.
        doubled = alone and opening and fence and (opening[3] or opening[2] != fence)
        if opening and doubled and not any(map(str.strip, blocks[-1][1])):
            fence, indent = opening[2], len(opening[1])
            blocks[-1] = (opening[3].lower() or blocks[-1][0], [])
        elif opening and (restarts or (not fence and (alone or stripped.endswith(opening[2] + opening[3])))):
            fence, indent = opening[2], len(opening[1])
            blocks.append((opening[3].lower(), []))
        elif not fence:
            outside.append(line)
        elif stripped.startswith(fence) and not stripped.strip(fence[0]) and _indent(line) < indent + 4:
            fence = ""
        elif stripped.endswith((f"){fence}", f"}}{fence}")) and "#" not in line:
            blocks[-1][1].append(line.rstrip().removesuffix(fence))
            fence = ""
        else:
            blocks[-1][1].append(line[min(indent, _indent(line)) :])
    joined = [(tag, "\n".join(lines).strip("\n").rstrip() + "\n") for tag, lines in blocks]
    return [(tag, code) for tag, code in joined if code.strip()], "\n".join(outside)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _bare(text: str, language: Language) -> str | None:
    """Code without a fence, less the sentences before and after it."""
    lines = text.split("\n")
    code = [n for n, line in enumerate(lines) if line.strip() and re.match(language.looks_like, line[:500])]
    if not code:
        return None
    prose = [
        n
        for n, line in enumerate(lines)
        if _PROSE.match(line[:500]) and not line.rstrip().endswith((";", "{"))
    ]
    prose = [n for n in prose if "(" not in lines[n].split(" ")[0] and not re.match(r"\w+ \w+\(", lines[n])]
    start = max((n + 1 for n in prose if n < code[0]), default=0)
    end = min((n for n in prose if n > code[-1]), default=len(lines))
    if _in_comment(lines[:start]):
        start = 0
    if _in_comment(lines[start:end]):
        end = len(lines)
    return "\n".join(lines[start:end]).strip("\n").rstrip() + "\n"


def _in_comment(lines: list[str]) -> bool:
    """Whether these lines end inside a comment or a long string, where sentences belong to the code."""
    text = "\n".join(lines)
    return bool(text.count('"""') % 2 or text.count("'''") % 2) or text.rfind("/*") > text.rfind("*/")
