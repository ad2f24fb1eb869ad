import os
import signal
import subprocess
import sys
import zipfile
from contextlib import ExitStack

import pytest

from casebook.errors import Unwritable
from casebook.sheets import locks
from casebook.sheets.atomic_save import BACKUPS_KEPT, changing
from casebook.sheets.excel import tab_writer
from casebook.sheets.locations import open_spreadsheet
from tests.sheets.conformance import BANK, rows_of
from tests.sheets.excel.packages import change_parts, score_tab
from tests.support.workbooks import make_workbook, tab_names

PRELUDE = """
import os, signal, sys
from casebook.sheets.locations import open_spreadsheet
from casebook.sheets.protocol import Cell, Tab
def publish(name):
    rows = [[Cell(f"[casebook {name}]")], *([Cell(os.urandom(50).hex())] for _ in range(300))]
    open_spreadsheet(sys.argv[1]).publish([Tab(name, name, rows)])
"""
WINDOWS = sys.platform == "win32"
posix_only = pytest.mark.skipif(WINDOWS, reason="Windows has no such thing")


@pytest.fixture
def path(tmp_path):
    return make_workbook(tmp_path / "我的文档" / "bank.xlsx", {"Cases": BANK})


def publish(path, number=1, **options):
    return open_spreadsheet(str(path), **options).publish([score_tab(number)])


def start(script, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + script, *arguments], stderr=subprocess.PIPE, text=True
    )


def assert_refused(path, message, **options):
    before, beside = path.read_bytes(), sorted(path.parent.iterdir())
    with pytest.raises(Unwritable, match=message):
        publish(path, **options)
    assert (path.read_bytes(), sorted(path.parent.iterdir())) == (before, beside)


def test_edits_saved_during_a_run_survive(path):
    sheet = open_spreadsheet(str(path))
    sheet.read(["Cases"])
    make_workbook(path, {"Cases": [*BANK, ["9", "typed meanwhile"]]})
    sheet.publish([score_tab()])
    assert rows_of(sheet, "Cases")[-1] == ["9", "typed meanwhile"]


def test_a_save_by_another_program_in_mid_write_is_not_overwritten(path):
    with pytest.raises(Unwritable, match="another program"), changing(path, None) as change:
        change.save(lambda stream: stream.write(b"ours"), lambda _: path.write_bytes(b"theirs"))
    assert path.read_bytes() == b"theirs"


@pytest.mark.parametrize("exists", [True, False])
def test_commands_at_once_lose_nothing_and_leave_no_litter(path, exists):
    if not exists:
        path.unlink()
    writers = [start("for n in range(5): publish(f'run {sys.argv[2]}{n}')", path, name) for name in "abc"]
    assert [writer.communicate()[1] for writer in writers] == [""] * 3
    assert len(tab_names(path)) == 15 + exists
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("folder_locks", [True, False])
def test_waiting_for_another_command_has_an_end(path, monkeypatch, folder_locks):
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0.05)
    if not folder_locks:
        monkeypatch.setattr(locks, "_hold", lambda *_: False)
    with locks.exclusive(path):
        assert_refused(path, "Another command")
    assert publish(path) == ["Run 1"]


@pytest.mark.parametrize("step", ["os.fsync", "os.replace"])
def test_a_kill_in_mid_write_leaves_the_workbook_whole(path, step):
    before = path.read_bytes()
    killed = start(f"{step} = lambda *_: os.kill(os.getpid(), 9)\npublish('run a')", path)
    killed.communicate()
    assert killed.returncode == (9 if WINDOWS else -signal.SIGKILL)
    assert path.read_bytes() == before
    assert publish(path) == ["Run 1"]
    assert list(path.parent.iterdir()) == [path]


@posix_only
def test_a_full_disk_changes_nothing(path):
    before = path.read_bytes()
    _, errors = start(
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)); publish('run a')", path
    ).communicate()
    assert "Unwritable" in errors
    assert "the disk is full" in errors
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_copy_that_fails_its_check_never_replaces_the_workbook(path, monkeypatch):
    monkeypatch.setattr(tab_writer, "worksheet_xml", lambda *_: ["<worksheet>"])
    assert_refused(path, "new copy")


def test_the_latest_few_backups_are_kept(path, tmp_path):
    backups = tmp_path / "backups"
    mine = make_workbook(backups / "bank.mine.xlsx", {"Mine": []})
    path.chmod(0o600)
    for run in range(1, 9):
        publish(path, run, backups=backups)
    kept = sorted(set(backups.iterdir()) - {mine})
    assert [len(tab_names(backup)) for backup in kept] == list(range(9 - BACKUPS_KEPT, 9))
    assert {backup.stat().st_mode & 0o777 for backup in kept} == {0o666 if WINDOWS else 0o600}
    assert mine.exists()


def test_no_change_is_made_without_its_backup(path):
    assert_refused(path, "cannot be saved", backups=path / "backups")


@posix_only
def test_permissions_owner_and_symbolic_links_are_kept(path, tmp_path):
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    os.utime(path, (0, 0))
    before = path.stat()
    (link := tmp_path / "link.xlsx").symlink_to(path)
    publish(link)
    after = path.stat()
    assert link.is_symlink()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_mtime > 0
    assert tab_names(path) == ["Cases", "Run 1"]


def test_hard_links_are_kept(path, tmp_path):
    (other := tmp_path / "other.xlsx").hardlink_to(path)
    publish(path)
    assert other.samefile(path)
    assert tab_names(other) == ["Cases", "Run 1"]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("lock", "content", "program"),
    [
        ("~$bank.xlsx", "", "Excel"),
        (".~bank.xlsx", "", "WPS"),
        (".~lock.bank.xlsx#", ",user,another-computer,01.01.2026 09:00,;", "LibreOffice"),
    ],
)
def test_an_open_workbook_is_refused_with_the_way_to_clear_a_stale_lock(path, lock, content, program):
    path.with_name(lock).write_text(content)
    with ExitStack() as held:
        if WINDOWS and program == "Excel":  # which holds its lock file for as long as it runs
            import win32file

            name = str(path.with_name(lock))
            handle = win32file.CreateFile(
                name, win32file.GENERIC_READ, 0, None, win32file.OPEN_EXISTING, 0, None
            )
            held.callback(handle.Close)
        assert_refused(path, rf"open in {program}.*delete .*bank\.xlsx")


def test_a_legacy_shared_workbook_is_refused(path):
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/revisionHeaders"
    link = f'<Relationship Id="rId99" Type="{kind}" Target="revisions/revisionHeaders.xml"/>'
    change_parts(path, {"xl/_rels/workbook.xml.rels": ("</Relationships>", f"{link}</Relationships>")})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/revisions/revisionHeaders.xml", "<headers/>")
    assert_refused(path, "legacy shared workbook.*Unshare")


@pytest.mark.skipif(sys.platform != "linux", reason="looks at Linux's list of processes")
def test_a_lock_left_by_a_crash_on_this_computer_is_passed_over(path, monkeypatch):
    path.with_name(".~lock.bank.xlsx#").write_text(f",user,{os.uname().nodename},01.01.2026 09:00,;")
    with open("/proc/self/comm", "rb") as own_name:
        assert locks._is_running(own_name.read())
    monkeypatch.setattr(locks, "_is_running", lambda _: True)
    assert_refused(path, "open in LibreOffice")
    monkeypatch.setattr(locks, "_is_running", lambda _: False)
    assert publish(path) == ["Run 1"]


def test_read_only_counts_even_for_an_administrator(path):
    path.chmod(0o444)
    assert_refused(path, "is read-only")
    path.chmod(0o644)


@posix_only
def test_a_read_only_folder_counts_even_for_an_administrator(path):
    path.parent.chmod(0o555)
    assert_refused(path, "folder that is read-only")
    path.parent.chmod(0o755)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('<workbookProtection lockStructure="1"/>', "structure locked"),
        ('<fileSharing reservationPassword="CC1A"/>', "password to modify"),
    ],
)
def test_the_owners_protection_is_respected(path, setting, message):
    change_parts(path, {"xl/workbook.xml": ("<bookViews>", f"{setting}<bookViews>")})
    assert_refused(path, message)


def test_a_workbook_that_broke_during_the_run_is_left_as_it_is(path):
    path.write_bytes(path.read_bytes()[:-100])
    assert_refused(path, "damaged")
