"""The language table: how programs in each language are named, built and run."""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import msgspec

from casebook.errors import CasebookError
from casebook.files import parse_toml, read_text
from casebook.package_data import shipped

TABLE = "sandbox/languages.toml"
# A workspace's table for one of these always changes single keys. For any other name it may be a whole
# language of the workspace's own, which the shipped table of that name must leave as it is.
BASIC = ("python", "cpp", "c")

Factor = Annotated[float, msgspec.Meta(ge=0.1, le=100)]


class Language(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One table of languages.toml. In a command, `{main}` is the main file and `{sources}` all of them."""

    name: str
    source: str
    run: tuple[str, ...]
    title: str = ""
    aliases: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    entry_points: tuple[str, ...] = ()
    compile: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()
    precompile: tuple[str, ...] = ()
    env: dict[str, str] = {}
    out_of_memory: str = ""
    looks_like: str = ""
    stub: str = ""
    fences: tuple[str, ...] = ()
    packages: tuple[Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9][a-z0-9+.-]*\Z")], ...] = ()
    startup: tuple[str, ...] = ()
    time_factor: Factor = 1
    memory_factor: Factor = 1

    @property
    def fence(self) -> str:
        """The tag that a model is asked to put on its code block."""
        return self.fences[0] if self.fences else self.name

    def reads(self, tag: str) -> bool:
        """Whether code that is marked so is in this language."""
        return self.is_called(tag) or _plain(tag) in self.fences

    def is_called(self, text: str) -> bool:
        return _plain(text) in map(_plain, (self.name, self.title or self.name, *self.aliases))

    def owns(self, file_name: str) -> bool:
        return PurePosixPath(file_name).suffix in (PurePosixPath(self.source).suffix, *self.extensions)


def load_languages(root: Path) -> Mapping[str, Language]:
    """The shipped table, extended by the workspace's own."""
    paths = [shipped(TABLE), root / TABLE]
    return _parse(tuple((path, read_text(path)) for path in paths if path.is_file()))


def is_defined_in(root: Path, name: str) -> bool:
    """Whether the workspace's own table has a whole language of this name."""
    path = root / TABLE
    return path.is_file() and _is_whole(name, parse_toml(read_text(path), str(path)).get(name, {}))


def find_language(languages: Mapping[str, Language], text: str) -> Language | None:
    """The language with this name or alias, in any case and spacing."""
    named = languages.get(text) or languages.get(_plain(text))
    return named or next((one for one in languages.values() if one.is_called(text)), None)


def require_language(languages: Mapping[str, Language], text: str) -> Language:
    language = find_language(languages, text)
    if language is None:
        raise CasebookError(
            f'The language "{text}" is not known. Write one of {", ".join(languages)}, or add it to {TABLE}.'
        )
    return language


def language_of(languages: Mapping[str, Language], file_name: str) -> Language | None:
    return next((language for language in languages.values() if language.owns(file_name)), None)


def _is_whole(name: str, table: Mapping[str, object]) -> bool:
    return name not in BASIC and {"source", "run"} <= table.keys()


def _plain(text: str) -> str:
    return "".join(text.casefold().split())


@lru_cache(maxsize=8)
def _parse(files: tuple[tuple[Path, str], ...]) -> Mapping[str, Language]:
    tables: dict[str, dict[str, Any]] = {}
    languages: dict[str, Language] = {}
    own: list[Language] = []
    for position, (path, text) in enumerate(files):
        document = parse_toml(text, str(path))
        if document.pop("version", 1) != 1:
            raise CasebookError(f"{path} is for another version of casebook. Write version = 1 in it.")
        for name, table in document.items():
            if not isinstance(table, dict):
                raise CasebookError(
                    f"{path}: {name} belongs to no language. Put it under one, such as [cpp]."
                )
            whole = position > 0 and _is_whole(name, table)
            tables[name] = {**({} if whole else tables.get(name, {})), **table, "name": name}
            languages[name] = _language(tables[name], f"{path}, [{name}]")
            own += [languages[name]] * whole
    # The first language with a name or a file ending gets it.
    ordered = {one.name: one for one in (*(languages[name] for name in BASIC), *own)}
    others = {name: one for name, one in languages.items() if not any(mine.is_called(name) for mine in own)}
    return ordered | others


def _language(table: dict[str, Any], place: str) -> Language:
    try:
        language = msgspec.convert(table, Language)
        re.compile(language.looks_like)
        re.compile(language.out_of_memory)
    except (msgspec.ValidationError, re.error) as error:
        raise CasebookError(f"{place}: {error}. See the keys in docs/code.md.") from error
    if not language.run or not re.fullmatch(r"\w[\w.+-]*\.[\w+]+", language.source):
        raise CasebookError(f"{place}: give `run` a command, and `source` a file name such as solution.js.")
    return language
