"""Lists the regular files of a work tree. It runs inside the box too, so it needs only Python 3.6."""

import fnmatch
import json
import os
import stat
import sys


def list_files(folder: str, ignore: "list[str]", limit: int) -> "dict[str, tuple[int, int, int]]":
    """The size, ctime and inode of up to `limit` files. No link is followed."""

    def wanted(parent: str, name: str) -> bool:
        return not any(fnmatch.fnmatchcase(text, rule) for rule in ignore for text in (name, parent + name))

    found: dict[str, tuple[int, int, int]] = {}
    waiting = [""]
    while waiting and len(found) < limit:
        parent = waiting.pop()
        try:
            entries = [
                (entry.name, entry.stat(follow_symlinks=False)) for entry in os.scandir(f"{folder}/{parent}")
            ]
        except OSError:
            continue
        for name, status in entries:
            if not name.isprintable() or not wanted(parent, name):
                continue
            if stat.S_ISREG(status.st_mode):
                found[parent + name] = (status.st_size, status.st_ctime_ns, status.st_ino)
            elif stat.S_ISDIR(status.st_mode) and not os.path.exists(f"{folder}/{parent}{name}/pyvenv.cfg"):
                waiting.append(f"{parent}{name}/")
    return found


if __name__ == "__main__":
    print(json.dumps(list_files(".", sys.argv[2:], int(sys.argv[1]))))
