"""A task's Python and requirements: built once, and mounted read-only.

Building runs nothing of the task's. Only wheels are installed, and installing a wheel just unpacks it.
"""

import importlib.util
import os
import posixpath
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from casebook.errors import Fault
from casebook.problems.repository.manifest import Environment
from casebook.sandbox.layout import WORK
from casebook.sandbox.protocol import BoxSpec, Command, Limits, Sandbox
from casebook.sandbox.unsupervised import DESCRIPTION as UNCONFINED
from casebook.text import digest, excerpt

_PACKAGES = "/opt/casebook-packages"
_PLAIN_PATH = "/usr/local/bin:/usr/bin:/bin"
_DISK_MB = 2048
_ASK = "import sys; print('%d.%d' % sys.version_info[:2], sys.base_prefix, sep='\\n')"

_versions: dict[tuple[str, str | None, str], str] = {}


class Runtime(Struct, frozen=True):
    """`env` leaves the repository off the import path, so that nothing of a patch runs as Python starts."""

    python: str
    box: BoxSpec
    env: dict[str, str]
    import_paths: tuple[str, ...]

    @property
    def agent_env(self) -> dict[str, str]:
        return self.env | {
            "PYTHONPATH": ":".join(filter(None, (*self.import_paths, self.env.get("PYTHONPATH"))))
        }


def prepare(environment: Environment, sandbox: Sandbox) -> Runtime:
    confined = sandbox.description != UNCONFINED  # which has no mounts and no fixed work folder
    python = environment.interpreter or "python3"
    box = BoxSpec(disk_mb=_DISK_MB, image=environment.image)
    version = _version_in(sandbox, box, python)
    if environment.python and environment.python != version:
        version = environment.python
        python, box = _bring_python(version, sandbox, box)
    env = dict(environment.variables)
    if "/" in python:
        env["PATH"] = f"{posixpath.dirname(python)}:{_PLAIN_PATH}"
    if environment.requirements:
        packages = _packages(version, environment.requirements)
        env["PYTHONPATH"] = _PACKAGES if confined else str(packages)
        box = replace(box, mounts={**box.mounts, _PACKAGES: packages}) if confined else box
    paths = (posixpath.join(WORK if confined else ".", path) for path in environment.import_paths)
    return Runtime(python, box, env, tuple(map(posixpath.normpath, paths)))


def _version_in(sandbox: Sandbox, spec: BoxSpec, python: str) -> str:
    key = (sandbox.description, spec.image, python)
    if key not in _versions:
        with sandbox.box(spec) as box:
            ran = box.run(Command([python, "-c", _ASK], Limits(10_000, 60_000, 512)))
        if ran.exit_code:
            raise Fault(
                f"{python} does not start in the sandbox: {ran.stderr.decode(errors='replace').strip()} "
                "Name an image that has it in the task's task.toml."
            )
        _versions[key] = ran.stdout.decode(errors="replace").partition("\n")[0]
    return _versions[key]


def _bring_python(version: str, sandbox: Sandbox, box: BoxSpec) -> tuple[str, BoxSpec]:
    prefix = None if box.image else _installed_python(version)
    if prefix is None:
        raise Fault(
            f"The task needs Python {version}, which "
            + (f"is not the one in its image {box.image}." if box.image else "is not installed.")
            + f" Install it (uv python install {version}), or name an image that has it in task.toml."
        )
    python = str(prefix / "bin" / f"python{version}")
    if prefix not in (Path("/usr"), Path("/usr/local")):
        box = replace(box, mounts={str(prefix): prefix})
    _version_in(sandbox, box, python)
    return python, box


@cache
def _installed_python(version: str) -> Path | None:
    """The folder of this machine's Python of that version."""
    for python in _candidates(version):
        try:
            asked = subprocess.run([python, "-I", "-c", _ASK], capture_output=True, text=True, timeout=60)
        except (OSError, subprocess.TimeoutExpired):
            continue
        answer = asked.stdout.splitlines()
        if asked.returncode == 0 and answer[0] == version:
            return Path(answer[1]).resolve()
    return None


def _candidates(version: str) -> Iterator[str]:
    name = f"python{version}"
    yield sys.executable
    yield shutil.which(name) or name
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from map(str, pyenv.glob(f"versions/{version}.*/bin/{name}"))
    yield from map(str, Path.home().glob(f".local/share/uv/python/cpython-{version}.*/bin/{name}"))


def _packages(version: str, requirements: tuple[str, ...]) -> Path:
    from filelock import FileLock

    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "casebook" / "environments"
    folder = home / f"python{version}-{digest(sorted(requirements))}"
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                with tempfile.TemporaryDirectory(dir=home) as scratch:
                    _install(version, requirements, Path(scratch)).rename(folder)
    except OSError as error:
        raise Fault(f"The task's requirements cannot be installed in {home}: {error.strerror}.") from error
    return folder


def _install(version: str, requirements: tuple[str, ...], scratch: Path) -> Path:
    target = scratch / "packages"
    command = [*_installer(version), "--only-binary=:all:", f"--target={target}", "--quiet", *requirements]
    # In an empty folder no requirement can be taken for a local project. The sandbox's user must read it all.
    ran = subprocess.run(
        command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, text=True, umask=0o022
    )
    if ran.returncode:
        raise Fault(
            f"The task's requirements cannot be installed as wheels for Python {version}. "
            "An old commit needs an old Python: set python under [environment] in task.toml. "
            f"Or correct them there, or name an image that has them.\n{_cause(ran.stderr)}"
        )
    return target


def _cause(errors: str) -> str:
    """pip lists every version that it has passed over."""
    lines = re.sub(r" \(from versions:[^)]*\)", "", errors).strip().splitlines()
    kept = [
        line for line in lines if line.strip() and not re.search(r"Ignored the following|\[notice\]", line)
    ]
    return "\n".join(excerpt(line, 240) for line in kept[-4:])


def _installer(version: str) -> list[str]:
    # pip picks conditional dependencies by the Python that runs it, so the task's own version goes first.
    prefix = _installed_python(version) if sys.platform == "linux" else None
    if prefix and (prefix / f"lib/python{version}/site-packages/pip").is_dir():
        return [str(prefix / "bin" / f"python{version}"), "-m", "pip", "install"]
    if uv := shutil.which("uv"):
        platform = [] if sys.platform == "linux" else ["--python-platform=linux"]
        return [uv, "pip", "install", f"--python={sys.executable}", f"--python-version={version}", *platform]
    if importlib.util.find_spec("pip") is None:
        raise Fault("The task's requirements need pip or uv to be installed. Install one of them.")
    return [sys.executable, "-m", "pip", "install", f"--python-version={version}", "--no-compile"]
