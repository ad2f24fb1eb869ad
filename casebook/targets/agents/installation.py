"""Finding an external agent's installation, and refusing to show it anything private."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from casebook.errors import CasebookError
from casebook.targets.agents.spec import AgentSpec

_SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib64")))


class Installation(Struct, frozen=True):
    """`mounts` appear in the box where they are on this machine, since installations hold absolute paths."""

    program: str
    mounts: tuple[Path, ...] = ()
    search_path: tuple[str, ...] = ()


def find_installation(spec: AgentSpec, root: Path, private: Sequence[Path] = ()) -> Installation:
    """`root` is the workspace. `private` is what else it must not read, such as a bank elsewhere."""
    name = spec.command[0]
    named = [_absolute(root, mount) for mount in spec.mounts]
    for mount in named:
        if not mount.exists():
            raise CasebookError(f"The agent's mount {mount} is not there. Correct it in casebook.toml.")
    if spec.image and spec.confined:
        found = Installation(name)
    elif not (program := shutil.which(_absolute(root, name) if "/" in name else name)):
        raise CasebookError(
            f'The agent\'s program "{name}" was not found. Install it, or give its path in casebook.toml.'
        )
    elif not spec.confined:
        return Installation(str(program))
    else:
        found = _traced(Path(program).absolute())
    mounts = _outermost([*found.mounts, *named])
    for mount in mounts:
        _refuse_private(mount, root.resolve(), private)
    return Installation(found.program, mounts, found.search_path)


def _absolute(root: Path, path: str) -> Path:
    return Path(os.path.abspath(root / os.path.expanduser(path)))


def _traced(program: Path) -> Installation:
    """A program with its virtual environment or npm package, and the interpreter on its first line."""
    program = _real(program)
    mounts, search_path = list(_homes(program)), []
    first = _first_line(program)
    words = first[2:].decode(errors="replace").split() if first.startswith(b"#!") else []
    name = next((word for word in words if Path(word).name != "env" and not word.startswith("-")), None)
    if name and (found := shutil.which(name)):
        interpreter = _real(Path(found))
        if interpreter.parent.name != "shims":  # which only a version manager can run, so the system's serves
            mounts += _homes(interpreter)
            if "/" not in name and not _is_system(interpreter):
                search_path.append(str(interpreter.parent))
    return Installation(str(program), tuple(mounts), tuple(search_path))


def _first_line(program: Path) -> bytes:
    with program.open("rb") as stream:
        return stream.readline(512)


def _real(program: Path) -> Path:
    """Follow links, but not out of a virtual environment, whose Python is known by the link's own place."""
    while program.is_symlink() and not (program.parent.parent / "pyvenv.cfg").is_file():
        program = Path(os.path.abspath(program.parent.resolve() / program.readlink()))
    return program


def _homes(program: Path) -> Iterator[Path]:
    prefix = program.parent.parent
    if (prefix / "pyvenv.cfg").is_file():
        yield prefix
        python = prefix / "bin" / "python"
        while python.is_symlink():
            python = Path(os.path.abspath(python.parent / python.readlink()))
            yield python.parent.parent if _is_python(python) else python
    elif "node_modules" in program.parts:
        yield Path(*program.parts[: program.parts.index("node_modules") + 1])
    else:
        yield prefix if _is_python(program) else program


def _is_python(program: Path) -> bool:
    return program.name.startswith("python") and any(program.parent.parent.glob("lib/python3*/os.py"))


def _is_system(path: Path) -> bool:
    return any(map(path.is_relative_to, _SYSTEM))


def _outermost(paths: Iterable[Path]) -> tuple[Path, ...]:
    kept: list[Path] = []
    for path in sorted(paths):
        if not _is_system(path) and not any(map(path.is_relative_to, kept)):
            kept.append(path)
    return tuple(kept)


def _refuse_private(mount: Path, root: Path, private: Sequence[Path]) -> None:
    real = mount.resolve()
    held = [path for path in (root, *private) if path.resolve().is_relative_to(real)]
    tool = (real / "pyvenv.cfg").is_file() or real.name == "node_modules"
    script = real.is_file() and os.access(real, os.X_OK) and _first_line(real).startswith((b"#!", b"\x7fELF"))
    within = any(real.is_relative_to(path.resolve()) for path in (root, *private))
    if held or (within and not tool and not script):
        raise CasebookError(
            f"The agent would be shown {mount}, which "
            + (f"holds {held[0]}" if held else "is part of the workspace")
            + ", so it could read keys or hidden tests. Install the agent apart, with pipx for instance, "
            "and keep what it mounts outside the workspace."
        )
