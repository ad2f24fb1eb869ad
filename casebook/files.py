"""Reading and writing plain files without losing anything."""

import os
import re
import shutil
import sys
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from casebook.errors import CasebookError

_TEMPORARY = ".casebook-{}.part"
_swept: set[Path] = set()
# The time that the TOML and YAML parsers take grows with the square of the depth.
MAX_DEPTH = 100
_TOML_WORD = r"""(?:[\w-]++|"(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*+'?)"""
# Comments and strings are matched too, so that the dots in them are not counted.
_TOML_TOKEN = (
    r'#.*|"{3}(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}|'
    r"'{3}(?:[^']++|'(?!''))*+'{0,5}|"
    rf"{_TOML_WORD}(?P<too_deep>(?:[ \t]*+\.[ \t]*+{_TOML_WORD}){{{MAX_DEPTH}}})?"
    rf"(?:[ \t]*+\.[ \t]*+{_TOML_WORD})*+"
)

_BRIEF_LOCK_SECONDS = 3.0
_Result = TypeVar("_Result")


def patiently(action: Callable[[], _Result]) -> _Result:
    """Windows refuses a file while a sync or antivirus program looks at it, which is soon over."""
    deadline, pause = time.monotonic() + _BRIEF_LOCK_SECONDS, 0.02
    while True:
        try:
            return action()
        except PermissionError as error:
            if not may_be_held(error) or time.monotonic() > deadline:
                raise
        time.sleep(pause)
        pause = min(pause * 2, 0.25)


def may_be_held(error: OSError) -> bool:
    """Python's `open` reports a file that another program holds as it does one that is forbidden."""
    return (
        sys.platform == "win32"
        and isinstance(error, PermissionError)
        and not os.path.isdir(error.filename or "")
    )


def unreadable(path: Path, error: OSError) -> CasebookError:
    if may_be_held(error):
        return CasebookError(
            f"{path} cannot be read, as another program holds it or you may not open it. Close Excel, which "
            "holds a workbook while AutoSave is on, or wait for the sync to end. Then try again."
        )
    return CasebookError(f"{path} cannot be read: {error.strerror}. Check the path.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file whole or not at all, through a symbolic link and with its permissions kept."""
    target = path.resolve()
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        with path.open("wb") as device:
            yield device
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    _sweep(target.parent)
    with ExitStack() as held:
        temporary, stream = _claim_temporary(target.parent, held)
        with stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        patiently(lambda: os.replace(temporary, target))


def _claim_temporary(folder: Path, held: ExitStack) -> tuple[Path, BinaryIO]:
    """A new file, locked until `held` closes, so that `_sweep` can tell it from one whose writer died."""
    while True:
        path = folder / _TEMPORARY.format(os.urandom(6).hex())
        stream = path.open("xb")
        held.callback(path.unlink, missing_ok=True)
        if sys.platform == "win32":
            return path, stream
        import fcntl

        descriptor = os.dup(stream.fileno())
        held.callback(os.close, descriptor)
        with suppress(OSError):  # where there are no locks, nothing is swept either
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if path.exists():
            return path, stream
        stream.close()


def _sweep(folder: Path) -> None:
    """Remove the half-written files of commands that were killed."""
    if folder in _swept:
        return
    _swept.add(folder)
    for path in folder.glob(_TEMPORARY.format("?" * 12)):
        with suppress(OSError), ExitStack() as held:
            if sys.platform != "win32":  # which itself refuses to remove a file that is open
                import fcntl

                fcntl.flock(held.enter_context(path.open("r+b")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()


def decode(data: bytes, name: str) -> str:
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 or UTF-32 with a BOM, or GBK."""
    if data.startswith((b"\xff\xfe\0\0", b"\0\0\xfe\xff")):
        encodings = ["utf-32"]
    elif data.startswith((b"\xff\xfe", b"\xfe\xff")):
        encodings = ["utf-16"]
    else:
        encodings = ["utf-8-sig", "gb18030"]
    for encoding in encodings:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise CasebookError(f"{name} is in an encoding that casebook cannot tell. Save it as UTF-8.")


def read_text(path: Path, limit: int = 512 * 2**20) -> str:
    """A user's text file, with plain line feeds."""
    try:
        with patiently(lambda: path.open("rb")) as stream:
            data = _read_at_most(stream, limit)
    except OSError as error:
        raise unreadable(path, error) from error
    if data is None:
        raise CasebookError(f"{path} is over the limit of {limit / 2**20:g} MiB. Split or shorten it.")
    return decode(data, str(path)).replace("\r\n", "\n")


def read_toml(path: Path, limit: int = 2**20) -> dict[str, Any]:
    return parse_toml(read_text(path, limit), str(path))


def parse_toml(text: str, place: str) -> dict[str, Any]:
    if text.count(".") >= MAX_DEPTH:
        for token in re.finditer(_TOML_TOKEN, text):
            if token["too_deep"]:
                line = text.count("\n", 0, token.start()) + 1
                raise CasebookError(
                    f"{place}, line {line}: a key has more than {MAX_DEPTH} parts between dots. Shorten it."
                )
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if key := _unquoted_key(text, error):
            raise CasebookError(
                f'{place} is not valid TOML: {error}. The key {key} needs quotes: write "{key}" = …. '
                "Only keys of English letters, digits, - and _ go without."
            ) from error
        raise CasebookError(
            f"{place} is not valid TOML: {error}. "
            "Put text in straight quotes, and a Windows path in single quotes."
        ) from error
    except RecursionError:
        raise CasebookError(f"{place} nests its brackets too deeply. Remove some levels.") from None
    except ValueError:
        raise CasebookError(f"{place} has a number with too many digits. Shorten it.") from None


def _unquoted_key(text: str, error: tomllib.TOMLDecodeError) -> str | None:
    at = re.search(r"at line (\d+), column (\d+)", str(error))
    line = text.split("\n")[int(at[1]) - 1][:2000] if at else ""
    for key in re.finditer(r"(?:^|[{,])\s*(\w[\w -]*?)\s*=", line):
        if at and key.start() < int(at[2]) <= key.end() and not re.fullmatch(r"[A-Za-z0-9_-]+", key[1]):
            return key[1]
    return None


def parse_yaml(text: str, loader: Any, place: str, kind: str = "valid") -> Any:
    """Parse with a safe PyYAML `loader` class. Text that it refuses is said not to be `kind` YAML."""
    import yaml

    class Shallow(loader):  # type: ignore[misc]
        def fetch_more_tokens(self) -> None:
            if self.flow_level + len(self.indents) > MAX_DEPTH:
                raise CasebookError(
                    f"{place}, line {self.line + 1} is nested more than {MAX_DEPTH} levels deep. "
                    "Remove some levels, or close a bracket that was left open."
                )
            super().fetch_more_tokens()

    try:
        return yaml.load(text, Shallow)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise CasebookError(f"{place}{line} is not {kind} YAML: {error.problem}. Mend it.") from error
    except (yaml.YAMLError, ValueError) as error:
        raise CasebookError(
            f"{place} is not {kind} YAML: {' '.join(str(error).split())}. Mend it."
        ) from error
    except RecursionError:
        raise CasebookError(f"{place} is nested too deeply. Remove some levels.") from None


def _read_at_most(stream: BinaryIO, limit: int) -> bytes | None:
    if size := os.fstat(stream.fileno()).st_size:
        if size > limit:
            return None
        if stream.seekable():
            return stream.read()
    chunks = []  # a pipe or a device has no size, and may have no end
    while chunk := stream.read(2**20):
        chunks.append(chunk)
        if (limit := limit - len(chunk)) < 0:
            return None
    return b"".join(chunks)


def inside(root: Path, relative: str) -> Path | None:
    """The path that a cell or an archive names, or None if it leads out of `root`, by a link too."""
    try:
        path = (root / relative.replace("\\", "/")).resolve()
    except (OSError, ValueError, RuntimeError):
        return None
    return path if path.is_relative_to(root.resolve()) else None
