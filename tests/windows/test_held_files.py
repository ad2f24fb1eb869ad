"""What only Windows does: ReadOnly folders, and files that another program holds."""

import os
import threading
from pathlib import Path

import pytest

from casebook import CasebookError, Workspace, files
from tests.support.banks import make_bank

win32file = pytest.importorskip("win32file", reason="needs Windows")


def hold(path, *, sharing):
    return win32file.CreateFile(
        str(path), win32file.GENERIC_READ, sharing, None, win32file.OPEN_EXISTING, 0, None
    )


def test_a_folder_with_the_read_only_attribute_gets_its_tab(tmp_path, server):
    # Wine cannot give a folder the attribute, so `.ci/windows` makes one that has it.
    folder = Path(os.environ.get("CASEBOOK_READ_ONLY_FOLDER") or tmp_path)
    win32file.SetFileAttributes(str(tmp_path), win32file.FILE_ATTRIBUTE_READONLY)
    try:
        assert not folder.stat().st_mode & 0o222
        report = Workspace(make_bank(folder)).run(**server.options())
    finally:
        win32file.SetFileAttributes(str(tmp_path), win32file.FILE_ATTRIBUTE_NORMAL)
    assert report.exit_code == 0 and report.runs[0].workbook == "bank.xlsx"


@pytest.mark.parametrize("sharing", [0, win32file.FILE_SHARE_READ])
def test_a_brief_hold_by_a_scanner_is_waited_out(bank, server, monkeypatch, sharing):
    handle, waited = hold(bank, sharing=sharing), threading.Event()
    may_be_held = files.may_be_held

    def let_go_once_refused(error):
        waited.set()
        handle.Close()
        return may_be_held(error)

    monkeypatch.setattr(files, "may_be_held", let_go_once_refused)
    assert Workspace(bank).run(**server.options()).exit_code == 0 and waited.is_set()


def test_a_bank_that_autosave_holds_says_to_close_excel(bank, server, monkeypatch):
    monkeypatch.setattr(files, "_BRIEF_LOCK_SECONDS", 0.05)
    before, warnings = bank.read_bytes(), []
    workspace = Workspace(bank, on_warning=warnings.append)
    handle = hold(bank, sharing=0)
    with pytest.raises(CasebookError, match="Close Excel"):
        workspace.run(**server.options())
    handle.Close()
    handle = hold(bank, sharing=win32file.FILE_SHARE_READ)
    assert workspace.run(**server.options()).exit_code == 3 and "Close Excel" in warnings[-1]
    handle.Close()
    assert bank.read_bytes() == before and workspace.resume().exit_code == 0
