"""What a worker needs in order to test a case, with each file named by its content."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from casebook.cases.case import Case
from casebook.errors import Fault
from casebook.problems.languages import TABLE
from casebook.problems.loader import problem_path
from casebook.problems.problem_files import open_contents
from casebook.problems.repository import task
from casebook.problems.repository.manifest import MANIFEST
from casebook.problems.repository.snapshots import read_folder
from casebook.programs.repository.trees import task_of

Source = Path | bytes
Piece = tuple[str, int, bytes]  # a file's digest, an offset in it, and the bytes from there

_SHIPMENT_BYTES = 8 * 2**20
_DOCKERFILE = "sandbox/Dockerfile"


class Payload(Struct, frozen=True):
    case: str  # the path at which a worker finds the case
    digests: dict[str, str]  # by path in the workspace
    sources: dict[str, Source]  # by digest


def common_files(root: Path, files: str) -> dict[str, bytes]:
    """The workspace's own files that any test may need."""
    paths = {name: root / files / name for name in (TABLE, "sandbox/testlib.h", "testlib.h")}
    paths[_DOCKERFILE] = root / _DOCKERFILE
    return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}


def parcel_of(root: Path, case: Case) -> Payload:
    """The case goes without its question, its rules and its reference solution."""
    coding = case.coding
    assert coding is not None
    files: dict[str, Source] = {}
    if coding.problem:
        path = problem_path(root, coding.problem)
        place = path.relative_to(root.resolve())
        names = _names_in_task(task_of(root, case).folder) if coding.repository else _names_in_problem(path)
        files = {(place / name).as_posix(): path / name for name in names}
        coding = replace(coding, problem=place.as_posix())
    encoded = msgspec.json.encode(Case(case.id, "", pass_score=case.pass_score, coding=coding))
    case_path = f".cases/{digest_of(encoded)}"
    files[case_path] = encoded
    digests = {name: digest_of(source) for name, source in files.items()}
    return Payload(case_path, digests, {digests[name]: source for name, source in files.items()})


def digest_of(source: Source) -> str:
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    with source.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def shipments(sources: Mapping[str, Source]) -> Iterator[list[Piece]]:
    """The files in lots of a bounded size, so that none has to fit in memory."""
    lot: list[Piece] = []
    size = 0
    for digest, source in sources.items():
        for offset, data in _pieces(source):
            lot.append((digest, offset, data))
            size += len(data)
            if size >= _SHIPMENT_BYTES:
                yield lot
                lot, size = [], 0
    if lot:
        yield lot


def _pieces(source: Source) -> Iterator[tuple[int, bytes]]:
    if isinstance(source, bytes):
        yield 0, source
        return
    try:
        with source.open("rb") as stream:
            for offset in range(0, source.stat().st_size or 1, _SHIPMENT_BYTES):
                yield offset, stream.read(_SHIPMENT_BYTES)
    except OSError as error:
        raise Fault(f"{source} cannot be read: {error.strerror}. Put it back as it was.") from error


def _names_in_problem(path: Path) -> list[str]:
    names = list(open_contents(path).sizes)
    return names if path.is_dir() else [""]  # a zip goes as it is


def _names_in_task(folder: Path) -> list[str]:
    single = (MANIFEST, task.ISSUE, task.REFERENCE, task.PACKED_SNAPSHOT)
    trees = [f"{part}/{name}" for part in (task.SNAPSHOT, task.HIDDEN) for name in read_folder(folder / part)]
    return [name for name in single if (folder / name).is_file()] + trees
