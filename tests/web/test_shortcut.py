"""The launchers of `casebook app --shortcut`."""

import configparser
import os
import subprocess
import sys

from casebook.web.shortcut import leave_shortcut
from tests.support.banks import make_bank

AWKWARD = "100% of $HOME's 题 & more.xlsx"


def test_the_command_leaves_one_launcher_however_often_it_is_run(casebook, home):
    (home / "Desktop/casebook.desktop").write_text("Someone's own")
    for _ in range(2):
        assert "casebook 2.desktop" in casebook("app", "--shortcut").stdout
    assert (home / "Desktop/casebook.desktop").read_text() == "Someone's own"
    assert len(list((home / "Desktop").iterdir())) == 2


def test_linux_gets_a_desktop_entry_on_the_desktop_and_in_the_menu(tmp_path, home):
    on_desktop, in_menu = leave_shortcut(str(make_bank(tmp_path, name=AWKWARD)), platform="linux")
    entry = configparser.RawConfigParser()
    entry.read(on_desktop, encoding="utf-8")
    assert entry["Desktop Entry"]["Exec"].endswith(
        f'''"app" "{tmp_path}/100%% of \\\\$HOME's 题 & more.xlsx"'''
    )
    assert os.access(on_desktop, os.X_OK) and in_menu.parent == home / ".local/share/applications"


def test_the_macos_launcher_passes_an_awkward_name_whole(tmp_path, monkeypatch):
    bank = make_bank(tmp_path, name=AWKWARD)
    monkeypatch.setattr(sys, "executable", "/bin/echo")
    (launcher,) = leave_shortcut(str(bank), platform="darwin")
    printed = subprocess.run([launcher], capture_output=True, encoding="utf-8", check=True).stdout
    assert launcher.suffix == ".command" and printed == f"-P -m casebook app {bank}\n"


def test_the_windows_launcher_is_a_batch_file_in_utf8(tmp_path):
    (launcher,) = leave_shortcut(str(make_bank(tmp_path, name=AWKWARD)), 8123, platform="win32")
    lines = launcher.read_bytes().decode().split("\r\n")
    assert launcher.suffix == ".cmd" and lines[1].startswith("chcp 65001")
    assert lines[4].endswith(f'''"app" "--port" "8123" "{tmp_path}/100%% of $HOME's 题 & more.xlsx"''')
