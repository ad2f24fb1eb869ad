"""The prompt and the tests of a promptfoo file, whichever way they are laid out."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from casebook.attachments import paths
from casebook.attachments.contents import PICTURE_SUFFIXES
from casebook.bank.importers.datasets import Unusable
from casebook.bank.importers.fields import Losses, as_list, decoded, text_of
from casebook.bank.importers.promptfoo.assertions import from_cell
from casebook.bank.importers.promptfoo.documents import FILE, load, referred, typed
from casebook.bank.importers.records import TABLE_SUFFIXES, YAML_SUFFIXES, records_of
from casebook.cases.attachment import PDF
from casebook.errors import CasebookError
from casebook.files import read_text

Test = dict[str, Any]
_SETTINGS = ("tests", "prompts", "scenarios", "providers", "targets")


class PromptfooSuite:
    def __init__(self, path: Path, losses: Losses) -> None:
        self.folder = path.parent
        self._path, self._losses = path, losses
        document = None if path.suffix.lower() in TABLE_SUFFIXES else load(path)
        is_config = isinstance(document, dict) and any(name in document for name in _SETTINGS)
        self._config: dict[str, Any] = document if is_config else {}  # type: ignore[assignment]

    def prompt(self) -> Any:
        """The first prompt's template: text, or a list of messages. None for a file of tests alone."""
        prompts = self._config.get("prompts")
        entries = list(prompts) if isinstance(prompts, dict) else as_list(prompts)
        try:
            templates = self._templates(entries[0]) if entries else [None]
        except Unusable as error:
            raise CasebookError(
                f"{self._path.name}: the prompt cannot be read, because {error}. "
                "Put its text under `prompts`, or import the file of tests by itself."
            ) from error
        if len(entries) > 1 or len(templates) > 1:
            self._losses.add(self._path.name, "only the first of its prompts was used.")
        return decoded(templates[0])

    def providers(self) -> Any:
        return self._config.get("providers") or self._config.get("targets")

    def tests(self) -> Iterator[tuple[str, Test]]:
        """Each test with its place, and with the defaults merged in."""
        if not self._config:
            yield from self._file(self._path, ())
            return
        name = self._path.name
        default = next((test for _, test in self._entries(self._config.get("defaultTest"), name)), {})
        for place, test in self._entries(self._config.get("tests"), name):
            yield place, self._merged(default, test)
        for place, scenario in self._entries(self._config.get("scenarios"), name, "scenario"):
            for variation, shared in self._entries(scenario.get("config") or [{}], place, "config"):
                for where, test in self._entries(scenario.get("tests") or [{}], variation):
                    yield where, self._merged(self._merged(default, shared), test)

    def resolve(self, value: Any) -> Any:
        """A value, or the text of the file that it refers to."""
        if isinstance(value, list):
            return [self.resolve(item) for item in value]
        if isinstance(value, str) and value.startswith((FILE, "package:")):
            attached = (*PICTURE_SUFFIXES, ".pdf")
            path = referred(self.folder, value, attached)[0]
            return self._inline(path) if path.suffix.lower() in attached else read_text(path).strip()
        return value

    def data(self, value: Any) -> Any:
        """A value, or the JSON or YAML that it holds or refers to, with its numbers as numbers."""
        is_file = isinstance(value, str) and value.startswith(FILE)
        return typed(load(referred(self.folder, value)[0]) if is_file else decoded(value))

    def _inline(self, path: Path) -> str:
        """As promptfoo hands a picture to a template. It becomes an attachment once the case is made."""
        try:
            data = paths.read(path.parent, path.name)
        except CasebookError as error:
            raise CasebookError(f"{path.name} {error}") from error
        kind = PDF if path.suffix.lower() == ".pdf" else f"image/{path.suffix[1:].lower()}"
        return f"data:{kind};base64,{base64.b64encode(data).decode()}"

    def mapping(self, value: Any) -> dict[str, Any]:
        """A mapping, or the one in the file that it refers to."""
        if isinstance(value, str) and value:
            value = load(referred(self.folder, value)[0])
        return value if isinstance(value, dict) else {}

    def followed(self, assertion: Any) -> Any:
        """What `$ref: '#/assertionTemplates/name'` points to."""
        if not isinstance(assertion, dict) or "$ref" not in assertion:
            return assertion
        target: Any = self._config
        for key in text_of(assertion["$ref"]).removeprefix("#/").split("/"):
            target = target.get(key) if isinstance(target, dict) else None
        return target

    def _templates(self, entry: Any) -> list[Any]:
        text = text_of(entry.get("raw") or entry.get("id") if isinstance(entry, dict) else entry)
        if not re.fullmatch(r"\w+://.+|exec:.+|[\w./*-]+\.(?:txt|md|j2|json|ya?ml|js|py)(?::\w+)?", text):
            return [text]
        templates: list[Any] = []
        for path in referred(self.folder, text):
            if path.suffix.lower() in YAML_SUFFIXES:
                templates.append(load(path))
            else:
                text = read_text(path).strip()
                templates += re.split(r"\s*\n---\n\s*", text) if path.suffix == ".txt" else [text]
        return templates

    def _entries(
        self, entries: Any, where: str, noun: str = "test", within: tuple[Path, ...] = ()
    ) -> Iterator[tuple[str, Test]]:
        for position, entry in enumerate(entries if isinstance(entries, list) else as_list(entries), 1):
            place = f"{where}, {noun} {position}"
            if isinstance(entry, dict) and "path" not in entry:
                yield place, entry
                continue
            try:
                for path in referred(
                    self.folder, text_of(entry["path"] if isinstance(entry, dict) else entry)
                ):
                    yield from self._file(path, within)
            except Unusable as error:
                self._losses.add(place, f"left out, because {error}.")

    def _file(self, path: Path, within: tuple[Path, ...]) -> Iterator[tuple[str, Test]]:
        if path.resolve() in within:
            raise Unusable(f"{path.name} refers to itself")
        if path.suffix.lower() in TABLE_SUFFIXES:
            yield from ((place, _from_row(fields)) for place, fields in records_of(path))
        else:
            yield from self._entries(load(path), path.name, within=(*within, path.resolve()))

    def _merged(self, default: Test, test: Test) -> Test:
        merged = default | test
        for name in ("vars", "options", "metadata"):
            with suppress(Unusable):  # told when the test is read, with its place
                merged[name] = self.mapping(default.get(name)) | self.mapping(test.get(name))
        return merged | {"assert": as_list(default.get("assert")) + as_list(test.get("assert"))}


def _from_row(row: dict[str, str]) -> Test:
    test: Test = {"vars": {}, "assert": [], "metadata": {}, "options": {}}
    for header, text in row.items():
        name, _, key = header.partition(":")
        if not header.startswith("__"):
            test["vars"][header] = text
        elif not text.strip():
            continue
        elif header.lower().startswith("__expected"):
            test["assert"].append(from_cell(text.strip()))
        elif name.lower() == "__metadata" and key.endswith("[]"):
            items = re.split(r"(?<!\\),", text)
            test["metadata"][key[:-2]] = [item.strip().replace("\\,", ",") for item in items]
        elif name.lower() == "__metadata":
            test["metadata"][key or "metadata"] = text
        elif name.lower() in ("__prefix", "__suffix"):
            test["options"][name[2:].lower()] = text
        else:
            test["providerOutput" if name == "__providerOutput" else name[2:].lower()] = text
    return test
