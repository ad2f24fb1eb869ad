"""Is history as it was written? This finds edits and losses. It is no proof against a forger."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from casebook.history.case_file import entry_of, graded_outcomes, read_stored, stored_entries
from casebook.history.hash_chain import Chain
from casebook.history.journal import RESTORE, DamagedJournal, read_journal
from casebook.history.ledger import MarksAdded
from casebook.history.score_tab_format import TabSignature
from casebook.history.store import LEDGER, MARKS, History
from casebook.history.summary import RunSummary, summary_of
from casebook.history.tournaments import changes_in_log, read_tournaments


def find_changes(
    history: History, tabs: Sequence[tuple[str, TabSignature]] = (), casefile: Path | None = None
) -> list[str]:
    """`tabs` are score tabs with their places. They and the ledger each vouch for a point in a journal."""
    ledger_chain, marks_chain = Chain(), Chain(digests=set())
    ledger = history.ledger(ledger_chain)
    history.marks(marks_chain)
    changes = [
        f"{history.folder / name}: {chain.damage}. {RESTORE}"
        for name, chain in ((LEDGER, ledger_chain), (MARKS, marks_chain))
        if chain.damage
    ]
    heads = {entry.head for entry in ledger if isinstance(entry, MarksAdded)}
    if not marks_chain.damage and heads - (marks_chain.digests or set()):
        changes.append(f"{history.folder / MARKS}: marks were removed or rewritten. {RESTORE}")

    witnesses = [
        ("the ledger", TabSignature(entry.run, entry.run_id, entry.head))
        for entry in ledger
        if not isinstance(entry, MarksAdded)
    ]
    royale_chain = Chain(digests=set())
    witnesses += [
        ("a tournament", TabSignature(standing.run, standing.run_id, standing.digest))
        for tournament in read_tournaments(history, royale_chain)
        for decision in tournament.decisions
        for standing in decision.standings
        if not royale_chain.damage
    ]
    changes += changes_in_log(history, royale_chain)
    known = {signature.run_id for _, signature in witnesses}
    summaries: list[RunSummary] = []
    for number in sorted({*history.numbers(), *(signature.number for _, signature in witnesses)}):
        vouching = [(who, signature) for who, signature in (*tabs, *witnesses) if signature.number == number]
        changes += _changes_in_run(history, number, vouching, known, summaries)
    if casefile:
        changes += _changes_in_casefile(casefile, summaries)
    for side in sorted({path.parent for path in history.folder.glob(f"*/{LEDGER}")}):
        changes += find_changes(history.side(side.name))
    return changes


def _changes_in_run(
    history: History,
    number: int,
    witnesses: list[tuple[str, TabSignature]],
    known: set[str],
    sound: list[RunSummary],
) -> Iterator[str]:
    path, digests = history.path_of(number), set[str]()
    if not path.is_file():
        yield f"{path} is missing, so run {number} was removed. {RESTORE}"
        return
    try:
        run = read_journal(path, Chain(digests=digests))
    except DamagedJournal as error:
        yield str(error)
        return
    if run.chain.damage:
        yield f"{path}: {run.chain.damage}. {RESTORE}"
        return
    for witness, signature in witnesses:
        # A workbook may also hold another bank's run of the same number.
        if (
            signature.run_id == run.header.id or signature.run_id in known
        ) and signature.digest not in digests:
            yield f"{path} was cut short or rewritten: {witness} shows a digest that it lacks. {RESTORE}"
            return
    sound.append(summary_of(run))


def _changes_in_casefile(path: Path, summaries: Sequence[RunSummary]) -> Iterator[str]:
    fix = "Delete the file and run `casebook sync` to write it again from the journals."
    true = {(h.id, outcome.id, outcome.sample): (h, outcome) for h, outcome in graded_outcomes(summaries)}
    run_ids = {summary.header.id for summary in summaries}
    try:
        entries = [(s.id, entry) for s in read_stored(path).values() for entry in stored_entries(s)]
    except (msgspec.DecodeError, UnicodeDecodeError):
        yield f"{path} cannot be read. {fix}"
        return
    for case_id, entry in entries:
        run_id, sample = entry.get("run_id"), entry.get("sample")
        if isinstance(run_id, str) and run_id in run_ids:
            found = true.get((run_id, case_id, sample)) if isinstance(sample, int) else None
            # A later casebook may write more keys than the entry has.
            if found is None or any(
                entry.get(key, value) != value for key, value in entry_of(*found).items()
            ):
                yield f"{path}: the entry of run {entry.get('run')} for {case_id} was edited. {fix}"
