"""Where a command works: the bank, the workspace round it, its settings and its history."""

import logging
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from casebook.attachments import store
from casebook.bank.bank import Bank
from casebook.bank.repeats import doubts_together
from casebook.cases.placeholders import columns_named_in
from casebook.errors import CasebookError
from casebook.history.former_notes import FormerNotes
from casebook.history.ledger import TabAdded
from casebook.history.lookup import case_file_name, find_history, missing_history
from casebook.history.score_tab_format import TabSignature, score_tabs
from casebook.history.store import History
from casebook.links import parse_link
from casebook.models.model import ModelSpec
from casebook.options import LayoutOptions, names
from casebook.progress import Progress
from casebook.settings import FILE_NAME, Alias, BankSettings, find_root, load_settings
from casebook.sheets.locations import is_url, open_spreadsheet, takes_tabs
from casebook.sheets.protocol import Spreadsheet
from casebook.text import excerpt, storable

if TYPE_CHECKING:
    from casebook.problems.languages import Language

Location = str | os.PathLike[str]
_OTHER_KINDS = (
    dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "a workbook")
    | dict.fromkeys((".pdf", ".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx"), "a document")
    | dict.fromkeys((".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"), "a picture")
)


def user_path(location: Location) -> Path:
    if is_url(text := os.fspath(location)):
        raise CasebookError(
            f"{excerpt(text)} is a link, and this takes a file. Export or download it, and name that file."
        )
    return Path(os.path.expanduser(location))


def absolute(location: Location) -> str:
    """A link as it is, or a path that no longer depends on the current folder."""
    text = os.fspath(location)
    return text if is_url(text) else os.path.abspath(os.path.expanduser(text))


class Context:
    """`bank` is a file, a URL, a workspace's folder, or None. The last two start from `folder`."""

    def __init__(
        self,
        bank: Location | None = None,
        *,
        folder: Path | None = None,
        notify: Callable[[str], None] | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> None:
        if not isinstance(cancel, threading.Event | None):
            raise CasebookError(
                "cancel takes a threading.Event. Make one, and call its set() to stop the run."
            )
        given = None if bank is None else absolute(bank)
        start = folder or Path.cwd()
        if given is not None and not is_url(given):
            start, given = (Path(given), None) if os.path.isdir(given) else (Path(given).parent, given)
        self.root = find_root(start) or start
        self.settings = load_settings(self.root)
        self.cancel = cancel
        self._on_progress = on_progress
        self._given = given
        self._notify = notify or logging.getLogger("casebook").warning
        self._notified: set[str] = set()
        self._opened: dict[str, Spreadsheet] = {}

    @property
    def cancelled(self) -> bool:
        return bool(self.cancel and self.cancel.is_set())

    def show(self, progress: Progress) -> None:
        """A mistake in the caller's function must not cost a run that is being paid for."""
        if self._on_progress:
            try:
                self._on_progress(replace(progress))
            except Exception as error:
                self._on_progress = None
                self.notify(f"on_progress raised {error!r}, so it is not called again. The work goes on.")

    def notify(self, message: str) -> None:
        """Tell the user something that does not stop the command, once."""
        if message not in self._notified:
            self._notified.add(message)
            self._notify(message)

    def inform(self, message: str) -> None:
        """Tell the user something that is no warning. The command line prints it."""
        logging.getLogger("casebook.notes").info(message)

    @property
    def has_bank(self) -> bool:
        return bool(self._given or self.settings.bank)

    @cached_property
    def location(self) -> str:
        """The bank's absolute path, or its URL."""
        location = self._given or self.settings.bank
        if not location:
            raise CasebookError(
                f'No bank was named. Give its file or link after the command, or write bank = "bank.xlsx" in '
                f"{FILE_NAME}. `casebook init` makes a starter workspace."
            )
        if location != storable(location):
            raise CasebookError(
                f"The path {storable(location)} is not valid text. Rename the file or its folder."
            )
        return location

    @cached_property
    def name(self) -> str:
        return parse_link(self.location).id if is_url(self.location) else Path(self.location).stem

    @cached_property
    def is_json(self) -> bool:
        """The bank is in casebook's own JSON form. A flat list of records is a table like any other."""
        if is_url(self.location) or not self.location.lower().endswith(".json"):
            return False
        from casebook.sheets.json_table import is_flat

        return not is_flat(Path(self.location))

    @property
    def settings_name(self) -> str:
        """What `[banks.NAME]` of casebook.toml calls the bank."""
        return self.name if is_url(self.location) else self.relative(self.location)

    @property
    def casefile(self) -> Path:
        return self.root / "cases" / f"{case_file_name(self.name, self.history)}.json"

    @cached_property
    def history(self) -> History:
        found = self.find_history()
        if not found.numbers() and not is_url(self.location):
            self.warn_of_missing_history(found)
        return found

    def find_history(self) -> History:
        return find_history(self.root, self.name, self.relative(self.location), self._shown_runs, self.notify)

    def warn_of_missing_history(self, history: History) -> None:
        with suppress(CasebookError):
            if warning := missing_history(history, self.name, self._own_score_tabs()):
                self.notify(warning)

    def spreadsheet(self, location: str | None = None) -> Spreadsheet:
        """The bank, or another workbook."""
        location = location or self.location
        if location not in self._opened:
            backups = self.root / ".casebook" / "backups"
            self._opened[location] = open_spreadsheet(location, backups=backups, google=self.settings.google)
        return self._opened[location]

    def read_bank(self, layout: LayoutOptions | None = None) -> Bank:
        """The bank as it is now, with its problems listed and not raised."""
        from casebook.bank.loader import read_bank

        self.require_bank()
        tabs, mapping = self.layout(layout or {})
        return read_bank(
            self.source(),
            root=self.root,
            tabs=tabs,
            mapping=mapping,
            languages=self._language_named,
            was_metadata=lambda header: self._former_notes.holds(header),
            named=[name for app in self.settings.apps.values() for name in columns_named_in(app)],
            categories=self.settings.categories,
        )

    @cached_property
    def _former_notes(self) -> FormerNotes:
        return FormerNotes(self.history)

    def source(self) -> Path | Spreadsheet:
        return Path(self.location) if self.is_json else self.spreadsheet()

    def layout(self, given: LayoutOptions) -> tuple[list[str], dict[str, str]]:
        """The tabs to read and what headers mean: by flag, else for this bank, else under `[run]`."""
        linked = None if self.is_json else self.spreadsheet().linked_tab
        usual, own = self.settings.run, self.settings.banks.get(self.settings_name, BankSettings())
        # Options that were resolved hold those of `[run]` as if they were flags.
        tab = None if own.tab and given.get("tab") == usual.get("tab") else given.get("tab")
        flags = {} if given.get("map") == usual.get("map") else given.get("map", {})
        return names(tab or own.tab or usual.get("tab") or linked), usual.get("map", {}) | own.map | flags

    def accept(self, bank: Bank, *, dry_run: bool = False) -> Bank:
        """Raise all of a bank's errors at once, pass on its warnings, and store its attachments."""
        for warning in doubts_together(bank.warnings):
            self.notify(warning)
        if bank.errors:
            raise CasebookError(*bank.errors)
        if not dry_run:
            self.store_attachments(bank)
        return bank

    def store_attachments(self, bank: Bank) -> None:
        attachments = {each.sha256: each for case in bank.cases for each in case.attachments}
        for sha256 in attachments.keys() & bank.attachment_sources.keys():
            store.keep(self.root, attachments[sha256], bank.attachment_sources[sha256])

    def require_bank(self) -> None:
        if not is_url(self.location) and not os.path.isfile(self.location):
            raise CasebookError(
                f"There is no bank at {self.location}. Check the name, or make one with `casebook init`."
            )

    def described(self, name: str, api_base: str | None = None, api_key_env: str | None = None) -> ModelSpec:
        """A model as casebook.toml describes it. An endpoint from a flag never gets the alias's key."""
        alias = self.settings.models.get(name, Alias())
        return ModelSpec(
            name=name,
            model=alias.model or name,
            api_base=api_base or alias.api_base,
            api_key_env=api_key_env or (None if api_base else alias.api_key_env),
            price=alias.price,
            cutoff=alias.cutoff,
            tool_calling=alias.tool_calling,
            parameters=alias.parameters,
            stream=alias.stream,
            rpm=alias.rpm,
            tpm=alias.tpm,
        )

    def model_spec(self, name: str, api_base: str | None = None, api_key_env: str | None = None) -> ModelSpec:
        """A model that is ready to call: its name and its key are checked."""
        from casebook.models.listings import retirement_notice
        from casebook.models.resolver import prepare

        spec = prepare(self.described(name, api_base, api_key_env))
        if retirement := retirement_notice(spec.model):
            self.notify(retirement)
        return spec

    def scores_location(self, stored: str | None = None) -> str:
        """The workbook that gets score tabs. `stored` is one that was named, as `relative` gave it."""
        if stored:
            return stored if is_url(stored) else os.path.normpath(self.root / stored)
        if takes_tabs(self.location) and self.spreadsheet().writable:
            return self.location
        folder = self.root if is_url(self.location) else Path(self.location).parent
        return str(folder / f"{self.name}.scores.xlsx")

    def score_workbooks(self) -> list[str]:
        """Every workbook that may hold this bank's score tabs, and is still there."""
        noted = (entry.workbook for entry in self.history.ledger() if isinstance(entry, TabAdded))
        locations = dict.fromkeys([self.scores_location(), *map(self.scores_location, noted)])
        return [location for location in locations if is_url(location) or os.path.isfile(location)]

    def relative(self, location: str) -> str:
        """A location as history stores it, so that the workspace can move."""
        if is_url(location):
            return location
        path = Path(absolute(location))
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)

    def output_path(self, location: Location, *, workbook: bool = False) -> Path:
        """Where a command may write a file of its own: never over a bank, a workbook or history."""
        path = user_path(location)
        real, root = path.resolve(), self.root.resolve()
        is_bank = (
            self.has_bank and path.exists() and os.path.isfile(self.location) and path.samefile(self.location)
        )
        if is_bank or real == root / FILE_NAME or real.is_relative_to(root / "runs"):
            raise CasebookError(f"{path} is the bank, or a part of its workspace. Name another file.")
        if workbook and path.suffix.lower() != ".xlsx":
            raise CasebookError(f"{path} is to be an Excel workbook. End its name in .xlsx.")
        if workbook and os.path.lexists(path):
            raise CasebookError(
                f"{path} is there already, and casebook replaces no workbook. Name a new file."
            )
        kind = _OTHER_KINDS.get(path.suffix.lower()) or _OTHER_KINDS.get(real.suffix.lower())
        if kind and not workbook:
            raise CasebookError(f"{path} is named as {kind}, and this output is not one. Name another file.")
        if path.is_dir():
            raise CasebookError(f"{path} is a folder. Name a file in it.")
        return path

    def _language_named(self, text: str) -> str | None:
        from casebook.problems.languages import find_language

        language = find_language(self._languages, text)
        return language.name if language else None

    @cached_property
    def _languages(self) -> "Mapping[str, Language]":
        from casebook.problems.languages import load_languages

        return load_languages(self.root)

    def _shown_runs(self) -> set[str]:
        return {signature.run_id for signature in self._own_score_tabs()}

    def _own_score_tabs(self) -> list[TabSignature]:
        workbook = self.spreadsheet(self.scores_location())
        return [signature for _, signature in score_tabs(workbook.tabs())]
