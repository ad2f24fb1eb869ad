import json
import shutil
import zipfile

import openpyxl
import pytest

from casebook import CasebookError
from tests.support.banks import answers, case_json, edit, journal_path
from tests.support.lineup import MODELS, answering
from tests.support.model_server import error
from tests.support.team import Copy
from tests.support.workbooks import read_tab, tab_names


def test_both_sides_keep_their_runs_baselines_regrades_and_marks(ours, theirs):
    ours.run("FR")
    ours.mark_tab(1, "PE", verdict="Pass", note="ours")
    theirs.run("IT")
    theirs.regrade(2)
    theirs.run(baseline=2)
    theirs.workspace.mark(run=2, case="FR", note="logged")
    theirs.mark_tab(2, "IT", verdict="Pass", note="unread")
    story, untouched = ours.story() | theirs.story(), theirs.files()
    merged = ours.merge(theirs)
    assert [(run.was, run.run) for run in merged.runs] == [(2, 3), (3, 4), (4, 5)]
    assert (merged.marks, len(merged.tabs), merged.kept) == (2, 3, [])
    assert ours.story() == story and theirs.files() == untouched
    assert journal_path(ours.folder, 3).read_bytes() == journal_path(theirs.folder, 2).read_bytes()
    (result,) = [each for each in ours.report(3).results if each.id == "IT"]
    assert (result.status, result.reviews[0].run) == ("pass", 3)
    assert {note for _, _, note in ours.notes()} == {"ours", "logged", "unread"}
    assert [entry["run"] for entry in case_json(ours.folder)["FR"]["execution_history"]] == [1, 2, 3, 4, 5]
    ours.check_settled(theirs)
    assert ours.run().run == 6


def test_a_mark_made_later_on_their_old_tab_finds_the_renumbered_run(ours, theirs):
    ours.run("FR")
    theirs.run("IT")
    ours.merge(theirs)
    theirs.mark_tab(2, "IT", verdict="Pass")
    assert [mark.run for mark in ours.workspace.triage(theirs.bank).marks] == [3]
    assert (ours.report(2).passed, ours.report(3).passed) == (2, 3)


def test_two_verdicts_on_one_row_conflict_and_do_not_undo_each_other(ours, theirs):
    for copy, verdict in ((ours, "Pass"), (theirs, "Fail")):
        copy.mark_tab(1, "PE", verdict=verdict)
        copy.workspace.triage()
    ours.merge(theirs)
    theirs.merge(ours)
    for copy, other in ((ours, theirs), (theirs, ours)):
        copy.check_settled(other)
        triaged = copy.workspace.triage()
        assert triaged.added == 0 and len(triaged.conflicts[0].marks) == 2


def test_a_cell_that_both_copies_read_is_one_mark(ours):
    ours.mark_tab(1, "PE", verdict="Pass")
    theirs = ours.clone("theirs")
    ours.workspace.triage()
    theirs.workspace.triage()
    ours.merge(theirs)
    assert [len(result.reviews) for result in ours.report(1).results] == [0, 0, 1]


def test_edits_to_the_cases_are_listed_and_both_workbooks_kept(casebook, ours, theirs):
    edit(ours.bank, "Cases", C2="Names Lyon")
    edit(theirs.bank, "Cases", C2="Names Nice", A5="JP", B5="Capital of Japan?", C5="Names Tokyo")
    cases = read_tab(ours.bank, "Cases")
    said = casebook("merge", "--from", theirs.folder, cwd=ours.folder).stdout
    assert 'row 2, FR: must_include is "Names Lyon" here and "Names Nice" there' in said
    assert "row 5, JP: only there" in said
    (kept,) = ours.folder.glob("bank.theirs-*.xlsx")
    assert kept.read_bytes() == theirs.bank.read_bytes() and read_tab(ours.bank, "Cases") == cases
    ours.check_settled(theirs)


def test_a_workbook_with_a_mark_that_cannot_be_read_is_kept(ours, theirs):
    theirs.mark_tab(1, "PE", verdict="sort of")
    assert len(ours.merge(theirs).kept) == 1 and "sort of" in ours.warnings[-1]


def unfinished(copy):
    copy.server.answer = lambda request: error(400) if "Peru" in request.question else "It is Paris."
    assert copy.run().ungraded == 1


def finish(copy, answer):
    copy.server.answer = lambda request: answer
    copy.workspace.resume()


def test_a_run_that_they_finished_is_finished_here(ours):
    unfinished(ours)
    theirs = ours.clone("theirs")
    finish(theirs, "It is Lima.")
    assert [(run.run, run.change) for run in ours.merge(theirs).runs] == [(2, "finished")]
    assert ours.story() == theirs.story()
    ours.check_settled(theirs)


def test_a_run_that_each_finished_in_their_own_way_becomes_two(ours):
    unfinished(ours)
    theirs = ours.clone("theirs")
    finish(ours, "It is Lima.")
    finish(theirs, "It is Cusco.")
    theirs.mark_tab(2, "PE", note="on theirs")
    story = ours.story() | theirs.story()
    for copy, other in ((ours, theirs), (theirs, ours)):
        copy.merge(other)
        assert copy.story() == story and copy.notes() == {("PE", "It is Cusco.", "on theirs")}
        copy.check_settled(other)


def test_confirmations_frozen_versions_and_attachments_follow_their_runs(ours, theirs):
    ours.workspace.freeze("v1")
    ours.run("FR")
    edit(theirs.bank, "Cases", D2="Names Narnia")
    theirs.workspace.freeze("v1")
    theirs.run("IT", frozen="v1")
    for copy in (ours, theirs):
        copy.server.answers = answers("IT")
        copy.workspace.compare(1, 2, confirm=2)
    confirmed = [flip.confirmation for flip in theirs.workspace.compare(1, 2).flips]
    (theirs.folder / "cases/attachments").mkdir()
    (theirs.folder / "cases/attachments/abc.png").write_bytes(b"picture")
    merged = ours.merge(theirs)
    assert (merged.frozen, merged.confirmations, merged.attachments) == (["v1-2"], 2, 1)
    assert ours.report(3).frozen == "v1-2"
    asked = len(ours.server.asked)
    assert [flip.confirmation for flip in ours.workspace.compare(1, 3, confirm=2).flips] == confirmed
    assert all(confirmed) and len(ours.server.asked) == asked
    ours.check_settled(theirs)
    assert theirs.merge(ours).frozen == ["v1-2"]
    theirs.check_settled(ours)


def test_a_tournament_that_both_played_on_becomes_two(ours):
    answering(ours.server, ant=["FR", "IT"], bee=["FR"])
    ours.workspace.royale(model=MODELS, api_base=ours.server.url)
    theirs = ours.clone("theirs")
    ours.workspace.royale()
    answering(ours.server, cod=["FR"])
    theirs.workspace.royale()
    assert ours.merge(theirs).tournaments == [2]
    first, second = ours.workspace.royale("1"), ours.workspace.royale("2")
    assert (first.winner, second.winner) == ("openai/cod", "openai/bee")
    scores = json.loads((ours.folder / "runs/bank/royale/2/round-2/scores.json").read_bytes())
    assert sorted(standing["run"] for standing in scores["standings"]) == [7, 8]
    assert second.rounds[1].tab in tab_names(ours.bank)
    ours.check_settled(theirs)


def test_a_zip_is_read_like_its_folder(ours, theirs, tmp_path):
    theirs.run("IT")
    archive = shutil.make_archive(tmp_path / "mail", "zip", tmp_path, theirs.folder.name)
    assert [run.run for run in ours.merge(archive).runs] == [2]
    ours.check_settled(archive)


def test_bad_sources_are_refused_and_nothing_changes(ours, theirs, tmp_path):
    theirs.run("IT")
    path = journal_path(theirs.folder, 2)
    path.write_bytes(path.read_bytes().replace(b"No idea", b"Rome"))
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken.zip").write_bytes(b"no zip")
    with zipfile.ZipFile(tmp_path / "outside.zip", "w") as archive:
        archive.writestr("../note.txt", "text")
    before = ours.files()
    for source, words in {
        theirs.folder: "2/journal.jsonl in the other copy",
        ours.folder: "is this workspace",
        tmp_path / "nowhere": "There is nothing at",
        tmp_path / "empty": "holds no casebook workspace",
        tmp_path / "broken.zip": "cannot be unpacked",
        tmp_path / "outside.zip": "outside its folder",
    }.items():
        with pytest.raises(CasebookError, match=words):
            ours.merge(source)
    assert ours.files() == before


def test_an_open_workbook_gets_its_tabs_from_the_next_merge(ours, theirs):
    theirs.run("IT")
    lock = ours.folder / ".~bank.xlsx"
    lock.touch()
    assert ours.merge(theirs).exit_code == 3
    lock.unlink()
    assert len(ours.merge(theirs).tabs) == 1
    ours.check_settled(theirs)


def test_a_workbook_that_came_alone_warns_and_gets_its_history_and_marks_back(ours, tmp_path):
    ours.mark_tab(1, "PE", verdict="Pass", note="by mail")
    alone = Copy.new(tmp_path / "alone", ours.server)
    shutil.copyfile(ours.bank, alone.bank)
    assert alone.run("PE").run == 2
    assert "history is missing" in alone.warnings[0] and "merge --from" in alone.warnings[0]
    assert [run.run for run in alone.merge(ours).runs] == [1]
    assert alone.report(1).passed == 3
    alone.check_settled(ours)


def test_a_column_that_they_added_to_a_score_tab_is_named_and_their_workbook_kept(ours, theirs):
    tab = theirs.run("IT").tab
    book = openpyxl.load_workbook(theirs.bank)
    book[tab].cell(book[tab].max_row, book[tab].max_column + 1, "Ticket 9")
    book.save(theirs.bank)
    (kept,) = ours.merge(theirs).kept
    assert (ours.folder / kept.path).read_bytes() == theirs.bank.read_bytes()
    (warning,) = ours.warnings
    assert f'added cells to the tab "{tab}"' in warning


def test_an_unread_mark_of_theirs_may_name_a_category_of_the_team(ours, theirs):
    with (ours.folder / "casebook.toml").open("a") as settings:
        settings.write('[categories]\n"Retrieval miss" = "Facts"\n')
    theirs.mark_tab(1, "PE", verdict="Fail", category="Retrieval miss")
    ours = Copy(ours.folder, ours.server)
    assert (ours.merge(theirs).kept, ours.warnings) == ([], [])
    assert case_json(ours.folder)["PE"]["reviews"][0]["own_category"] == "Retrieval miss"


def test_tabs_that_came_with_the_workbook_are_not_called_restored(ours):
    alone = ours.clone("alone")
    shutil.rmtree(alone.folder / "runs")
    merged = alone.merge(ours)
    assert (len(merged.runs), merged.tabs, merged.kept) == (1, [], [])


def test_a_zip_whose_names_cannot_be_files_here_is_explained(ours, tmp_path):
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        for name in ("runs", "runs/bank"):
            archive.writestr(name, "")
    with pytest.raises(CasebookError, match="Unpack it yourself"):
        ours.merge(tmp_path / "odd.zip")
