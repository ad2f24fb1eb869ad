"""What `casebook capture` takes on a large ChatGPT export: python benchmarks/chat_export.py [MB]"""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

# An emoji makes Python hold a whole text at four bytes a character, which is the worst case.
ANSWER = "Sydney is the capital, as everyone knows. 🙂\n" * 40
TURNS = 20


def conversation(number: int) -> dict[str, Any]:
    mapping = {}
    for turn in range(TURNS):
        role, text = ("assistant", ANSWER) if turn % 2 else ("user", f"Question {turn} of chat {number}?")
        message = {"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}}
        mapping[str(turn)] = {"parent": str(turn - 1) if turn else None, "message": message}
    return {"title": f"Chat {number}", "mapping": mapping, "current_node": str(TURNS - 1)}


def save(path: Path, size: int) -> int:
    """Write an export of at least `size` bytes, and return how many conversations it has."""
    count = 0
    with path.open("wb") as stream:
        while stream.tell() < size:
            count += 1
            stream.write(b"," if count > 1 else b"[")
            stream.write(json.dumps(conversation(count), ensure_ascii=False).encode())
        stream.write(b"]")
    return count


def measure(source: Path, title: str) -> str:
    casebook, bank = Path(sys.executable).with_name("casebook"), source.with_suffix(".xlsx")
    arguments = ["capture", str(bank), "--from", str(source), "--title", title, "--wanted", "Canberra"]
    _, status, usage = os.wait4(subprocess.Popen([casebook, *arguments], stdout=subprocess.DEVNULL).pid, 0)
    if status or not bank.exists():
        sys.exit(f"casebook capture added nothing from {source.name}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 2**10)
    return f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {peak / 2**20:.0f} MiB at most"


def main() -> None:
    megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    with tempfile.TemporaryDirectory() as folder:
        plain, zipped = Path(folder, "conversations.json"), Path(folder, "export.zip")
        count = save(plain, megabytes * 10**6)
        with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(plain, plain.name)
        for source in (plain, zipped):
            figures = measure(source, f"Chat {count}")
            print(f"capture, the last of {count:,} conversations in {megabytes} MB, {source.name}: {figures}")


if __name__ == "__main__":
    main()
