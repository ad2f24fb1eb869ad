import pytest

from casebook import CasebookError, Workspace
from tests.support.banks import edit
from tests.support.team import Copy
from tests.support.workbooks import read_tab


def clones(ours, *, settings):
    if settings:
        Workspace.init(ours.folder.parent / "starter")
        for name in (".gitattributes", ".gitignore"):
            (ours.folder / name).write_bytes((ours.folder.parent / "starter" / name).read_bytes())
    ours.git("init", "-qb", "main")
    ours.commit()
    theirs = ours.clone("theirs")
    ours.run("FR")
    ours.workspace.mark(case="FR", note="ours")
    ours.commit()
    theirs.run("IT")
    theirs.regrade()
    theirs.workspace.mark(case="FR", note="logged")
    theirs.mark_tab(2, "IT", note="unread")
    theirs.commit()
    return theirs


@pytest.mark.parametrize(
    ("how", "settings"), [("--no-rebase", True), ("--no-rebase", False), ("--rebase", False)]
)
def test_a_pull_that_stopped_is_settled_with_nothing_lost(ours, how, settings):
    theirs = clones(ours, settings=settings)
    story = ours.story() | theirs.story()
    ours.git("pull", how, theirs.folder, "main", code=1)
    merged = ours.merge()
    assert merged.git and merged.unmerged == [] and merged.kept == []
    assert ours.story() == story and {note for _, _, note in ours.notes()} == {"ours", "logged", "unread"}
    ours.check_settled()
    ours.git(*(["rebase", "--continue"] if how == "--rebase" else ["commit", "--no-edit"]))
    assert ours.git("status", "--porcelain") == ""

    # They went on meanwhile, under numbers that now mean other runs.
    theirs.run("PE", "FR", baseline=2)
    theirs.commit()
    story |= theirs.story()
    theirs.git("pull", "--no-rebase", ours.folder, "main", code=1)
    theirs.merge()
    assert theirs.story() == story and theirs.notes() == ours.notes()
    theirs.check_settled()


def test_no_run_starts_on_a_ledger_with_conflict_markers(ours):
    theirs = clones(ours, settings=False)
    ours.git("pull", "--no-rebase", theirs.folder, "main", code=1)
    asked = len(ours.server.asked)
    with pytest.raises(CasebookError, match="casebook merge"):
        ours.run()
    assert len(ours.server.asked) == asked


def test_in_a_subfolder_both_banks_are_kept_and_other_conflicts_are_left(tmp_path, server):
    top = Copy(tmp_path / "one", server)
    ours = Copy.new(top.folder / "评测", server)
    top.git("init", "-qb", "main")
    top.commit()
    other = top.clone("two")
    theirs = Copy(other.folder / "评测", server)
    for copy, city in ((ours, "Lyon"), (theirs, "Nice")):
        edit(copy.bank, "Cases", C2=f"Names {city}")
        (copy.folder / "notes.txt").write_text(city)
        copy.run()
        copy.commit()
    top.git("pull", "--no-rebase", other.folder, "main", code=1)
    merged = ours.merge()
    (kept,) = merged.kept
    assert [row.id for row in kept.rows] == ["FR"] and merged.unmerged == ["notes.txt"]
    assert [read_tab(path, "Cases")[1][2] for path in (ours.bank, ours.folder / kept.path)] == [
        "Names Lyon",
        "Names Nice",
    ]
    assert len(ours.reports()) == 2
    ours.check_settled()
