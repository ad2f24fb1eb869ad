"""The rows that `capture` drafts from documents, and what spares it from paying for a part twice."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from casebook.bank.bank import Bank
from casebook.bank.capture.document import Document
from casebook.bank.capture.parts import Part, parts_of
from casebook.bank.capture.passages import GAP, Passages
from casebook.bank.model_drafts import PartDrafts, draft_from_part
from casebook.cases.case import Case
from casebook.commands.new_rows import Job
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.files import replacing
from casebook.text import counted, digest, storable

if TYPE_CHECKING:
    from casebook.models.model import Model

MOST_PARTS = 500
_FINGERPRINT = "source_part"
_CACHE_VERSION = 1


class DocumentDrafts:
    """`jobs` are the parts that the bank has no row from. Once they have run, `cases` are their drafts."""

    def __init__(
        self, context: Context, documents: Sequence[Document], bank: Bank, model: str, domains: Sequence[str]
    ) -> None:
        self._context, self._model, self._domains = context, storable(model), domains
        self._drafts: dict[str, PartDrafts] = {}
        self._parts: dict[str, Part] = {}
        self._notes: list[str] = []
        self.already: list[str] = []
        jobs: list[tuple[int, Job]] = []
        rows = bank.cases + bank.drafts
        by_part: dict[str | None, list[str]] = {}
        for row in rows:
            by_part.setdefault(row.metadata.get(_FINGERPRINT), []).append(row.id)
        for document in documents:
            passages = Passages(document.text, document.running_lines)
            held = self._rows_from(document, passages, rows)
            for part in parts_of(document):
                if ids := by_part.get(part.fingerprint):
                    self.already += ids
                elif (first := self._parts.setdefault(part.fingerprint, part)) is not part:
                    self._notes.append(f"{part.place}: it only repeats {first.place}.")
                else:
                    existing = [row for start, row in held if part.start <= start < part.end]
                    self.already += [row.id for row in existing]
                    jobs.append(
                        (len(part.text), Job(part.place, partial(self._draft, part, passages, existing)))
                    )
        if len(jobs) > MOST_PARTS:
            raise CasebookError(
                f"The documents come to {counted(len(jobs), 'part')}, each a call to the model, and the "
                f"limit is {MOST_PARTS}. Capture fewer files at a time."
            )
        # A cost cap forecasts from the first call, so that one should not be a short one.
        self.jobs = [job for _, job in jobs]
        if jobs:
            self.jobs.insert(0, self.jobs.pop(max(range(len(jobs)), key=lambda index: jobs[index][0])))

    @property
    def cases(self) -> list[Case]:
        return [
            replace(case, metadata=case.metadata | {_FINGERPRINT: key, "written_by": self._model})
            for key in self._parts
            for case in self._drafts.get(key, PartDrafts()).cases
        ]

    @property
    def left_out(self) -> list[str]:
        drafted = (self._drafts[key] for key in self._parts if key in self._drafts)
        return self._notes + [line for drafts in drafted for line in drafts.left_out]

    def _rows_from(self, document: Document, passages: Passages, rows: list[Case]) -> list[tuple[int, Case]]:
        """The rows that were drafted from it before, each with where its passage now starts."""
        held = []
        for row in rows:
            if row.background and _FINGERPRINT in row.metadata:
                if spans := passages.find(row.background.split(GAP)):
                    held.append((spans[-1][0], row))
                elif row.metadata.get("source", "").startswith((f"{document.name},", f"{document.name}，")):
                    self._notes.append(
                        f"{row.id}: its passage is no longer in {document.name}. Check that its key holds."
                    )
        return held

    async def _draft(
        self, part: Part, passages: Passages, existing: list[Case], writer: "Model"
    ) -> list[Case]:
        """The cases wait in `cases`, which has them in the documents' order."""
        drafts = await draft_from_part(writer, part, passages, existing, self._domains, self._kept(part))
        self._drafts[part.fingerprint] = drafts
        with suppress(OSError), replacing(self._cache(part)) as stream:  # it only saves a call
            stream.write(msgspec.json.encode(drafts.reply))
        return []

    def _kept(self, part: Part) -> object:
        """What this model said of the part before: in a dry run, say, or when the bank was locked."""
        try:
            return msgspec.json.decode(self._cache(part).read_bytes())
        except (OSError, msgspec.DecodeError):
            return None

    def _cache(self, part: Part) -> Path:
        key = digest(_CACHE_VERSION, self._model, part.fingerprint)
        return self._context.find_history().scratch("drafts") / f"{key}.json"
