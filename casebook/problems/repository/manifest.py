"""`task.toml`: how a repository task is tested, and in what environment."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from casebook.errors import CasebookError
from casebook.files import read_toml
from casebook.problems.repository.snapshots import is_tree_path

MANIFEST = "task.toml"
VERSION = 1

_CLAUSE = r"(===?|[<>]=?|[~!]=) *[A-Za-z0-9.*+!]+"
_CONDITION = r"""( *; *[A-Za-z0-9_.<>=!~'"() ]+)?"""
# Only a name and versions. An address, a path or an option could make the installer run a stranger's code.
_REQUIREMENT = re.compile(
    rf"[A-Za-z0-9][A-Za-z0-9._-]*(\[[A-Za-z0-9,_ -]+\])? *({_CLAUSE}( *, *{_CLAUSE})*)?{_CONDITION}"
)
_ARCHIVE = re.compile(r"\.(whl|zip|tar|t[gblx]z|gz|bz2|xz|lz|lzma) *($|[\[;])", re.IGNORECASE)


def is_requirement(text: str) -> bool:
    return bool(_REQUIREMENT.fullmatch(text)) and not _ARCHIVE.search(text)


class Tests(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A command starts with `pytest`, `unittest`, or a Python script of the repository that uses unittest."""

    fail_to_pass: Annotated[tuple[str, ...], Meta(min_length=1)]
    pass_to_pass: tuple[str, ...] = ()
    command: tuple[str, ...] = ("pytest",)
    visible: tuple[str, ...] = ()
    visible_command: tuple[str, ...] | None = None
    protected: tuple[str, ...] = ()  # patterns of more files that a patch cannot change
    seconds: Annotated[int, Meta(ge=1, le=86_400)] = 300
    memory_mb: Annotated[int, Meta(ge=64)] = 2048

    def __post_init__(self) -> None:
        for command in (self.command, self.shown_command):
            if not command or not (command[0] in ("pytest", "unittest") or command[0].endswith(".py")):
                raise ValueError('a command starts with "pytest", "unittest" or the path of a Python script')

    @property
    def shown_command(self) -> tuple[str, ...]:
        """What runs the visible tests."""
        return self.command if self.visible_command is None else self.visible_command


class Environment(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """With nothing set, the tests run on the sandbox's own python3."""

    image: str | None = None
    interpreter: str | None = None  # where Python is in the image
    python: str | None = None
    requirements: tuple[str, ...] = ()
    import_paths: tuple[str, ...] = (".",)
    variables: dict[str, str] = {}

    def __post_init__(self) -> None:
        if self.python is not None and not re.fullmatch(r"3\.\d{1,2}", self.python):
            raise ValueError('python is a version in quotes, such as "3.11"')
        if self.interpreter is not None and self.image is None:
            raise ValueError("interpreter is a path in an image, so it needs image")
        for requirement in self.requirements:
            if not is_requirement(requirement):
                raise ValueError(f'"{requirement}" is not a package and its version, such as "pytest==8.3.4"')
        if not all(path == "." or is_tree_path(path) for path in self.import_paths):
            raise ValueError('import_paths are folders of the repository, such as "src"')
        if not all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) for name in self.variables):
            raise ValueError("the names of variables hold only letters, digits and underscores")


class TaskManifest(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    version: int
    tests: Tests
    title: str = ""
    show: tuple[str, ...] = ()  # patterns of the files that a model without tools is shown first
    environment: Environment = Environment()


def read_manifest(path: Path) -> TaskManifest:
    try:
        table = read_toml(path, limit=16 * 2**20)
        version = table.get("version")
        if isinstance(version, int) and version != VERSION:
            raise CasebookError(
                f"{path} is in version {version} of the format, and this casebook reads version {VERSION}. "
                "Upgrade casebook."
            )
        return msgspec.convert(table, TaskManifest)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")
        raise CasebookError(f"{path}: {cause}. docs/code.md lists what it may hold.") from error


def write_manifest(manifest: TaskManifest) -> bytes:
    table = msgspec.to_builtins(manifest)
    sections = {name: table.pop(name) for name in ("tests", "environment") if name in table}
    lines = [f"{key} = {_toml(value)}" for key, value in table.items()]
    for name, section in sections.items():
        lines += ["", f"[{name}]", *(f"{key} = {_toml(value)}" for key, value in section.items())]
    return ("\n".join(lines) + "\n").encode()


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        items = [_toml(item) for item in value]
        line = f"[{', '.join(items)}]"
        return line if len(line) <= 80 else "[\n" + "".join(f"    {item},\n" for item in items) + "]"
    # JSON's strings are TOML's too, but for the delete character.
    return msgspec.json.encode(value).decode().replace("\x7f", "\\u007f")
