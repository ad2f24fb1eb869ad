"""LiveCodeBench's own prompts, from a copy that the user names. casebook holds none of their text.

They are Python functions, so they are called once in a sandbox, with a marker in place of each value. What
they return is kept at the end of the run's template, and so is stored and compared as that is.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import msgspec

from casebook.errors import CasebookError
from casebook.files import read_text
from casebook.programs.outcomes import tail
from casebook.sandbox.protocol import Command, Limits, Sandbox

_DIVIDER = "\n\nLiveCodeBench's prompts, each a system text and a user message:\n"
_MODULES = ("code_generation", "self_repair", "test_output_prediction", "code_execution")
_MARKER = re.compile(r"CASEBOOK_([A-Z]+)_")
_Prompts = dict[str, tuple[str, str]]


def prompt_files(path: Path) -> dict[str, bytes]:
    """`path` is a checkout, its folder of prompts, or one file of that folder."""
    folders = (path / "lcb_runner" / "prompts", path / "prompts", path)
    candidates = [path, *(folder / f"{name}.py" for folder in folders for name in _MODULES)]
    files = [read_text(file, 2**20).encode() for file in candidates if file.is_file()]
    if not files:
        raise CasebookError(
            f"--upstream-prompt is {path}, which holds none of LiveCodeBench's prompts. "
            "Name a checkout of its repository, or a file in its lcb_runner/prompts/."
        )
    return {f"upstream/{number}.py": data for number, data in enumerate(files)}


def with_upstream(template: str, files: Mapping[str, bytes], sandbox: Sandbox) -> str:
    reader = Path(__file__).with_name("upstream_reader.py").read_bytes()
    with sandbox.box() as box:
        box.write({**files, "reader.py": reader})
        ran = box.run(Command(["python3", "-I", "reader.py", *files], Limits(20_000, 60_000, 512)))
        written = box.read("prompts.json")
    try:
        prompts = msgspec.json.decode(written or b"", type=_Prompts)
    except msgspec.DecodeError:
        raise CasebookError(
            "--upstream-prompt: its prompts could not be made. Name an unchanged checkout of LiveCodeBench."
            f"\n{tail(ran.stderr, 400)}".strip()
        ) from None
    return template + _DIVIDER + msgspec.json.format(msgspec.json.encode(prompts)).decode()


@lru_cache(maxsize=4)
def split(template: str) -> tuple[str, _Prompts]:
    """The workspace's own template, and upstream's prompts by name."""
    own, divider, prompts = template.partition(_DIVIDER)
    return own, msgspec.json.decode(prompts, type=_Prompts) if divider else {}


def filled(template: str, name: str, values: Mapping[str, str]) -> tuple[str, str] | None:
    if (prompt := split(template)[1].get(name)) is None:
        return None
    system, user = (_MARKER.sub(lambda found: values.get(found[1].lower(), found[0]), t) for t in prompt)
    return system, user
