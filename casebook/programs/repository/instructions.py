"""What a model or an agent is told of a repository task. Only the issue and the snapshot are read here."""

import math
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from casebook.cases.case import Case
from casebook.problems.repository.task import Task
from casebook.programs.repository.trees import as_text, task_of

FILE_CHARACTERS = 60_000
_LISTING_CHARACTERS = 6_000
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]{2,}")
_ASIDE = re.compile(r"(^|/)(tests?|docs?|examples?)/|(^|/)test_|\.(md|rst|txt|po|svg|json|lock|html)$")

_ASK_FOR_DIFF = """\
Resolve the issue. Reply with one unified diff in a `diff` code block, in this form:

```diff
--- a/path/to/file.py
+++ b/path/to/file.py
@@ -10,3 +10,3 @@
 unchanged line
-old line
+new line
 unchanged line
```

For a new file, the first line is `--- /dev/null`. Hidden tests decide, and changes to tests do not count."""


def render_task(root: Path, case: Case, *, max_chars: int = FILE_CHARACTERS) -> str:
    """The issue and the files that bear on it most, up to `max_chars` of them, asking for a diff."""
    task = task_of(root, case)
    issue = case.user_input or task.statement
    snapshot = task.snapshot()
    texts = {path: text for path, data in snapshot.items() if (text := as_text(data)) is not None}
    shown = dict(_fitting(_by_relevance(texts, issue, task.manifest.show), texts, max_chars))
    parts = [f"<issue>\n{issue}\n</issue>"]
    parts += [f'<file path="{path}">\n{text}</file>' for path, text in shown.items()]
    if others := [path for path in snapshot if path not in shown]:
        parts.append(f"Other files of the repository, not shown:\n{_listing(others)}")
    return "\n\n".join([*parts, _ASK_FOR_DIFF])


def render_job(root: Path, case: Case) -> str:
    """The task for an agent, which has the repository in its work folder."""
    task = task_of(root, case)
    return (
        f"<issue>\n{case.user_input or task.statement}\n</issue>\n\n"
        "The repository is in the current folder. Resolve the issue by changing its files."
        f"{_how_to_test(task)} Hidden tests decide, and changes to tests do not count."
    )


def _how_to_test(task: Task) -> str:
    if not task.tests.visible:
        return ""  # the command would name the hidden tests
    command = task.tests.shown_command
    python = ["python3"] if command[0].endswith(".py") else ["python3", "-m"]
    return f" `{shlex.join([*python, *command])}` runs the visible tests."


def _by_relevance(texts: Mapping[str, str], issue: str, show: tuple[str, ...]) -> list[str]:
    """Files that the task or the issue names, then those that hold or define the issue's rarer words."""
    words = set(_WORD.findall(issue.lower()))
    found = {path: words.intersection(_WORD.findall(text.lower())) for path, text in texts.items()}
    spread = Counter(word for present in found.values() for word in present)
    rarity = {word: math.log(1 + len(texts) / (1 + spread[word])) for word in words}

    def rank(path: str) -> tuple[bool, bool, float, str]:
        text = texts[path]
        named = words.intersection(_WORD.findall(path.lower()))
        defined = re.findall(r"(?:def|class) (\w+)", text.lower()) if found[path] else []
        score = sum(rarity[word] for word in sorted(found[path])) / math.log(math.e + len(text) / 4000)
        score += 3 * sum(rarity[word] for word in [*sorted(named), *sorted(words.intersection(defined))])
        chosen = any(fnmatchcase(path, pattern) for pattern in show)
        return not chosen, path not in issue, -score / (4 if _ASIDE.search(path) else 1), path

    return sorted(texts, key=rank)


def _fitting(paths: list[str], texts: Mapping[str, str], max_chars: int) -> Iterator[tuple[str, str]]:
    for place, path in enumerate(paths):
        text = texts[path].replace("\r\n", "\n")
        text += "\n" * (text[-1:] not in ("", "\n"))
        if place == 0 and len(text) > max_chars:
            yield path, text[: text.rfind("\n", 0, max_chars) + 1] + "[The rest of this file is not shown.]\n"
            return
        if (size := len(text) + len(path) + 24) <= max_chars or place == 0:
            max_chars -= size
            yield path, text


def _listing(paths: list[str]) -> str:
    listing = "\n".join(paths)
    if len(listing) <= _LISTING_CHARACTERS:
        return listing
    start = "\n".join(sorted(paths, key=lambda path: path.count("/")))[:_LISTING_CHARACTERS].split("\n")[:-1]
    return "\n".join([*sorted(start), f"and {len(paths) - len(start):,} more"])
