"""Boxes made of Linux namespaces, which see the machine's own programs and nothing else of it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from casebook.errors import Fault, Outage
from casebook.sandbox.bootstrap import PYTHON_ARGUMENTS
from casebook.sandbox.layout import WORK, WRITABLE, bindings, workspace_sightings
from casebook.sandbox.link import ProcessLink
from casebook.sandbox.protocol import BoxSpec
from casebook.sandbox.supervised import Launch, spare_user

INSTALL = "Install it with `sudo apt install bubblewrap g++` or `sudo dnf install bubblewrap gcc-c++`."

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# The parts of /etc that programs need in order to start. They hold nothing private.
_SETTINGS = ("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "java*", "protocols", "services")
_NETWORK_SETTINGS = (
    *("resolv.conf", "hosts", "nsswitch.conf", "gai.conf"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/ca-trust", "pki/tls/certs"),
    *("pki/tls/cert.pem", "crypto-policies"),
)
_OLDEST_PYTHON = (3, 9)


class Bubblewrap:
    def __init__(self, root: Path) -> None:
        if sys.platform != "linux":
            raise Outage("bubblewrap runs only on Linux.")
        program = shutil.which("bwrap")
        if program is None:
            raise Outage(f"bubblewrap is not installed. {INSTALL}")
        self._program = program
        self._root = root.resolve()
        self.description = _output(program, "--version").strip()
        self._can_size_folders = "--size" in _output(program, "--help")
        self._python, self._python_home = _find_python()

    def launch(self, spec: BoxSpec) -> Launch:
        if spec.image:
            raise Fault(f"The image {spec.image} needs Docker. Run with `--sandbox docker`.")
        user = os.getuid() or spare_user()
        files = {
            "/etc/passwd": f"box:x:{user}:{user}::/tmp:/bin/sh\n",
            "/etc/group": f"box:x:{user}:\n",
            **({} if spec.network else {"/etc/hosts": "127.0.0.1 localhost box\n::1 localhost\n"}),
        }
        pipes = {path: _pipe_holding(content) for path, content in files.items()}
        argv = [self._program, *_isolation(spec, user)]
        for path, pipe in pipes.items():
            argv += ["--dir", "/etc", "--file", str(pipe), path]
        argv += [*self._file_system(spec), "--", str(self._python), *PYTHON_ARGUMENTS]
        path = ":".join(dict.fromkeys([str(self._python.parent), *_PATH]))
        try:
            return Launch(ProcessLink(argv, {"PATH": path}, list(pipes.values())), user)
        finally:
            for pipe in pipes.values():
                os.close(pipe)

    def close(self) -> None:
        """Nothing is held between boxes."""

    def _file_system(self, spec: BoxSpec) -> list[str]:
        options = ["--proc", "/proc", "--dev", "/dev"]
        size = ["--size", str(spec.disk_mb * 2**20)] if self._can_size_folders else []
        for folder in WRITABLE:
            options += ["--perms", "0755" if folder == WORK else "1777", *size, "--tmpfs", folder]
        shown: dict[str, Path] = {}
        for system in map(Path, _SYSTEM):
            if system.is_symlink():
                options += ["--symlink", os.readlink(system), str(system)]
            elif system.is_dir():
                shown[str(system)] = system
        for pattern in _SETTINGS + (_NETWORK_SETTINGS if spec.network else ()):
            shown |= {str(path): path.resolve() for path in Path("/etc").glob(pattern) if path.exists()}
        if self._python_home:
            shown[str(self._python_home)] = self._python_home
        covers = []
        for inside, source in (shown | bindings(spec.mounts, self._root)).items():
            # bubblewrap would make the folders above a mount private to root.
            options += ["--dir", str(Path(inside).parent), "--ro-bind", str(source), inside]
            for cover in workspace_sightings({inside: source}, self._root):
                options += ["--tmpfs", cover]
                covers.append(cover)
        for folder in [*covers, "/dev", "/"]:
            options += ["--remount-ro", folder]
        return [*options, "--chdir", "/"]


def _isolation(spec: BoxSpec, user: int) -> list[str]:
    options = ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--as-pid-1"]
    options += ["--hostname", "box", "--new-session", "--cap-drop", "ALL"]
    if not spec.network:
        options.append("--unshare-net")
    if os.getuid():
        return [*options, "--unshare-user", "--gid", str(user)]
    # In a user namespace root would still be root to the kernel. The supervisor uses these to stop being so.
    return [*options, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_CHOWN"]


def _find_python() -> tuple[Path, Path | None]:
    """The system's Python, or else the one behind casebook's own, with the folder that it needs."""
    check = f"import sys, ctypes; print(sys.version_info >= {_OLDEST_PYTHON})"
    for folder in _PATH:
        python = Path(folder, "python3")
        mounted = any(python.resolve().is_relative_to(system) for system in _SYSTEM)
        if python.exists() and mounted and _output(str(python), "-I", "-S", "-c", check).strip() == "True":
            return python, None
    home = Path(sys.base_prefix).resolve()
    if not (home / "bin/python3").exists():
        raise Outage("bubblewrap found no Python to run. Install one with `sudo apt install python3`.")
    return home / "bin/python3", home


def _output(*argv: str) -> str:
    try:
        return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
    except OSError as error:
        raise Outage(f"{argv[0]} cannot be run: {error.strerror}.") from error


def _pipe_holding(content: str) -> int:
    reading, writing = os.pipe()
    os.write(writing, content.encode())
    os.close(writing)
    return reading
