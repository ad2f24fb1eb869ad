import shutil

import pytest

from casebook import Workspace
from tests.support.banks import edit, journal_path, make_bank
from tests.support.lineup import MODELS, answering
from tests.support.team import sync
from tests.support.workbooks import tab_names


@pytest.mark.parametrize(
    ("ending", "won_by_them"),
    [
        (" (conflicted copy 2026-03-01)", ()),
        ("-LAPTOP", ("ledger.jsonl", "bank.json")),
        (".sync-conflict-20260301-101500-ABCDEFG", ("journal.jsonl", "marks.jsonl", "bank.xlsx")),
    ],
)
def test_whichever_file_won_both_sides_are_sorted_out(ours, theirs, ending, won_by_them):
    base = ours.files()
    ours.run("FR")
    ours.workspace.mark(case="FR", note="ours")
    theirs.run("IT")
    theirs.regrade()
    theirs.server.answers["Capital of Italy?"] = "No idea."
    confirmed = [flip.confirmation for flip in theirs.workspace.compare(1, 2, confirm=2).flips]
    theirs.workspace.mark(case="FR", note="logged")
    theirs.mark_tab(2, "IT", note="unread")
    story, their_second = ours.story() | theirs.story(), theirs.report(2).id
    sync(base, ours, theirs, ending, lambda path: path.name in won_by_them)
    assert any("casebook merge" in change for change in ours.workspace.verify().changes)
    assert ours.merge().kept == []
    assert ours.story() == story and {note for _, _, note in ours.notes()} == {"ours", "logged", "unread"}
    assert sum(name.startswith("Run ") for name in tab_names(ours.bank)) == 4
    assert [flip.confirmation for flip in ours.workspace.compare(1, their_second).flips] == confirmed
    assert [path.name for path in ours.files() if ending in path.name] == [f"bank{ending}.xlsx"]
    ours.check_settled()


def test_frozen_versions_and_tournaments_of_one_name_are_both_kept(ours, theirs):
    base = ours.files()
    edit(theirs.bank, "Cases", D2="Names Narnia")
    for copy, loser in ((ours, "ant"), (theirs, "bee")):
        copy.workspace.freeze("v1")
        answering(copy.server, **{loser: ["FR"]})
        copy.workspace.royale(model=MODELS, api_base=copy.server.url, frozen="v1")
    sync(base, ours, theirs, theirs_wins=lambda path: path.name in ("cases.json", "scores.json"))
    merged = ours.merge()
    assert merged.tournaments == [2] and [row.id for row in merged.kept[0].rows] == ["FR"]
    assert [report.frozen for report in ours.reports()] == [None, *["v1"] * 3, *["v1-2"] * 3]
    ours.check_settled()


def test_a_journal_moved_by_hand_fails_verify_until_it_is_merged(ours, theirs):
    ours.run("FR")
    theirs.run("IT")
    shutil.copytree(journal_path(theirs.folder, 2).parent, journal_path(ours.folder, 3).parent)
    (change,) = ours.workspace.verify().changes
    assert "recorded as run 2" in change
    assert [line.run for line in ours.workspace.history().runs] == [1, 2, 3]
    ours.merge()
    ours.check_settled()


def test_a_copy_of_the_whole_history_is_taken_in_and_another_banks_is_not(ours, theirs):
    other = Workspace(make_bank(ours.folder, name="bank (conflict of interest).xlsx"))
    other.run(**ours.server.options())
    theirs.run("IT")
    shutil.copytree(theirs.folder / "runs/bank", ours.folder / "runs/bank (conflicted copy)")
    assert [run.id for run in ours.merge().runs] == [theirs.report(2).id]
    assert len(other.history().runs) == 1 and len(list((ours.folder / "runs").iterdir())) == 2
