"""Derived time limits, as the workspace keeps them: a file for each version of a problem."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from casebook.errors import CasebookError
from casebook.files import replacing

FOLDER = "sandbox/time_limits"


class StoredLimit(Struct, frozen=True):
    """Only `time_limit_ms` is read back. The rest tells people where it came from."""

    time_limit_ms: int
    problem: str = ""
    rule: str = ""
    cpu_ms: dict[str, int] = {}  # of each submission's slowest test
    not_timed: dict[str, str] = {}
    sandbox: str = ""
    measured_at: str = ""


def limit_file(root: Path, problem_hash: str) -> Path | None:
    return min((root / FOLDER).glob(f"*.{problem_hash}.json"), default=None)


def stored_limits(root: Path) -> dict[str, Path]:
    """The file that counts for each problem, by the problem's hash."""
    names = (re.fullmatch(r".*\.([0-9a-f]{16})\.json", path.name) for path in (root / FOLDER).glob("*.json"))
    hashes = sorted({name[1] for name in names if name})
    return {key: path for key in hashes if (path := limit_file(root, key))}


def stored_limit_ms(root: Path, problem_hash: str) -> int | None:
    if (path := limit_file(root, problem_hash)) is None:
        return None
    fix = "Put a whole number of milliseconds in time_limit_ms, or delete the file to measure it again."
    try:
        limit = msgspec.json.decode(path.read_bytes().removeprefix(b"\xef\xbb\xbf"), type=StoredLimit)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CasebookError(f"{path} cannot be read: {error}. {fix}") from error
    if not 0 < limit.time_limit_ms <= 3_600_000:
        raise CasebookError(f"{path}: time_limit_ms is {limit.time_limit_ms}. {fix}")
    return limit.time_limit_ms


def store_limit(root: Path, problem_hash: str, limit: StoredLimit) -> Path:
    name = re.sub(r"[^\w-]+", "-", limit.problem.rstrip("/").rpartition("/")[2])[:40].strip("-") or "problem"
    path = root / FOLDER / f"{name}.{problem_hash}.json"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream:
            stream.write(msgspec.json.format(msgspec.json.encode(limit), indent=2) + b"\n")
    except OSError as error:
        raise CasebookError(f"{path} cannot be written: {error.strerror}. Allow writing there.") from error
    return path
