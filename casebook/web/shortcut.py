"""A launcher to double-click, for Windows, macOS and Linux."""

import itertools
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_data_path, user_desktop_path

from casebook import Workspace

_ICON = Path(__file__).with_name("static") / "icon.svg"


def leave_shortcut(bank: str | None, port: int = 0, platform: str = sys.platform) -> list[Path]:
    """On the desktop, and on Linux in the menu of applications too."""
    name, arguments = "casebook", ["--port", str(port)] if port else []
    if bank is not None:
        info = Workspace(bank).describe()
        name = "casebook " + re.sub(r"[^\w .-]", "_", info.name)[:40]
        arguments.append(os.path.abspath(bank) if os.path.isdir(bank) else info.location)
    # -P keeps the workspace's files off the import path.
    command = [sys.executable, "-P", "-m", "casebook", "app", *arguments]
    desktop = user_desktop_path() if user_desktop_path().is_dir() else Path.home()
    if platform == "win32":
        return [_write(desktop, name, ".cmd", _batch_file(command))]
    if platform == "darwin":
        script = f"#!/bin/sh\ncd {shlex.quote(os.getcwd())}\nexec {shlex.join(command)}\n"
        return [_write(desktop, name, ".command", script)]
    entry = _desktop_entry(name, command)
    return [
        _write(folder, name, ".desktop", entry) for folder in (desktop, user_data_path() / "applications")
    ]


def _batch_file(command: Sequence[str]) -> str:
    def quoted(word: str) -> str:
        return '"' + word.replace("%", "%%").replace('"', "%%22") + '"'

    lines = (
        "@echo off",
        "chcp 65001 >nul",  # the lines below are UTF-8
        "title casebook",
        f"cd /d {quoted(os.getcwd())}",
        " ".join(map(quoted, command)),
        "if errorlevel 1 pause",
    )
    return "\r\n".join(lines) + "\r\n"


def _desktop_entry(name: str, command: Sequence[str]) -> str:
    """A word of Exec is escaped twice: once as an argument, and once as any value is."""

    def value(text: str) -> str:
        return text.replace("\\", "\\\\").replace("\n", "\\n")

    words = ('"' + re.sub(r'(["`$\\])', r"\\\1", word).replace("%", "%%") + '"' for word in command)
    keys = {"Type": "Application", "Name": name, "Exec": " ".join(words), "Path": os.getcwd()}
    keys |= {"Icon": str(_ICON), "Terminal": "false", "Categories": "Office;"}
    return "[Desktop Entry]\n" + "".join(f"{key}={value(text)}\n" for key, text in keys.items())


def _write(folder: Path, name: str, suffix: str, text: str) -> Path:
    """A different file of that name is left as it is."""
    content = text.encode(errors="surrogateescape")
    folder.mkdir(parents=True, exist_ok=True)
    paths = (folder / f"{name}{f' {number}' if number > 1 else ''}{suffix}" for number in itertools.count(1))
    path = next(
        each
        for each in paths
        if not os.path.lexists(each) or (each.is_file() and each.read_bytes() == content)
    )
    path.write_bytes(content)
    path.chmod(0o755)
    return path
