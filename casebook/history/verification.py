"""Is history as it was written? This finds edits and losses. It is no proof against a forger."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from casebook.attachments import store
from casebook.history.case_file import entry_of, graded_outcomes, read_stored, stored_entries
from casebook.history.hash_chain import Chain
from casebook.history.journal import RESTORE, DamagedJournal, read_journal
from casebook.history.ledger import MarksAdded
from casebook.history.score_tab_format import TabSignature
from casebook.history.store import LEDGER, MARKS, History
from casebook.history.stray_copies import stray_copies
from casebook.history.summary import RunSummary, summary_of
from casebook.history.tournaments import changes_in_log, read_tournaments


def find_changes(
    history: History, tabs: Sequence[tuple[str, TabSignature]] = (), casefile: Path | None = None
) -> list[str]:
    """`tabs` are score tabs with their places. They and the ledger each vouch for a point in a journal."""
    ledger_chain = Chain()
    ledger = history.ledger(ledger_chain)
    changes = [
        f"{history.folder / name}: {damage}. {RESTORE}"
        for name, damage in ((LEDGER, ledger_chain.damage), (MARKS, history.marks_damage()))
        if damage
    ]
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
    headers = list(history.headers())
    numbers, branches = {header.id: header.number for header in headers}, history.branches()
    vouching: dict[int, list[tuple[str, TabSignature]]] = {number: [] for number in history.numbers()}
    known = {signature.run_id for _, signature in witnesses} | numbers.keys()
    # A tab may show a run under the number that it has in another copy, or another bank's run.
    for who, signature in (*(tab for tab in tabs if tab[1].run_id in known), *witnesses):
        number = numbers.get(branches.get(signature.digest, signature.run_id), signature.number)
        vouching.setdefault(number, []).append((who, signature))
    summaries: list[RunSummary] = []
    for number in sorted(vouching):
        changes += _changes_in_run(history, number, vouching[number], summaries)
    for run_id, count in Counter(header.id for header in headers).items():
        if count > 1:
            changes.append(f"{history.folder} holds run {numbers[run_id]} twice. Remove the copy's folder.")
    changes += [
        f"{path} is a second copy, as sync services leave. Take it in with `casebook merge`."
        for path in stray_copies(history.folder)
    ]
    if casefile:
        changes += _changes_in_casefile(casefile, summaries)
    for side in sorted({path.parent for path in history.folder.glob(f"*/{LEDGER}")}):
        changes += find_changes(history.side(side.name))
    return list(dict.fromkeys(changes))


def _changes_in_run(
    history: History,
    number: int,
    witnesses: list[tuple[str, TabSignature]],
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
        if signature.digest not in digests:
            yield f"{path} was cut short or rewritten: {witness} shows a digest that it lacks. {RESTORE}"
            return
    sound.append(summary_of(run))
    attachments = (each for snapshot in run.cases.values() for each in snapshot.case.attachments)
    if not run.header.frozen:  # a frozen version has its own copies, which its manifest vouches for
        yield from store.damaged(history.root, attachments)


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
