"""Boxes made of Linux namespaces, which see the machine's own programs and nothing else of it."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from casebook.errors import Fault, Outage
from casebook.sandbox.bootstrap import PYTHON_ARGUMENTS
from casebook.sandbox.connection import ProcessLink
from casebook.sandbox.layout import WORK, WRITABLE, bindings, fixtures, workspace_sightings
from casebook.sandbox.protocol import BoxSpec
from casebook.sandbox.supervised import Launch, Launcher, spare_user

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
        usage = _output(program, "--help")
        self._can_size_folders, self._can_set_modes = "--size" in usage, "--perms" in usage
        self._python, self._python_home = _find_python()
        self._containers: Launcher | None = None
        self._connecting = threading.Lock()

    def launch(self, spec: BoxSpec) -> Launch:
        if spec.image:
            return self._docker(spec.image).launch(spec)
        bound = self._python_home | bindings(spec.mounts, self._root)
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
        argv += [*self._file_system(spec, bound), "--", str(self._python), *PYTHON_ARGUMENTS]
        path = ":".join(dict.fromkeys([str(self._python.parent), *_PATH]))
        try:
            return Launch(ProcessLink(argv, {"PATH": path}, list(pipes.values())), user, bound)
        finally:
            for pipe in pipes.values():
                os.close(pipe)

    def close(self) -> None:
        if self._containers:
            self._containers.close()

    def _docker(self, image: str) -> Launcher:
        """Only Docker can run an image, so such a box is handed to it."""
        from casebook.sandbox.docker import DockerLauncher

        with self._connecting:
            try:
                self._containers = self._containers or DockerLauncher(self._root, image)
            except Outage as outage:
                # Cases that name no image can go on.
                raise Fault(f"The image {image} needs Docker. {outage}") from outage
            return self._containers

    def _file_system(self, spec: BoxSpec, bound: dict[str, Path]) -> list[str]:
        options = ["--proc", "/proc", "--dev", "/dev"]
        size = ["--size", str(spec.disk_mb * 2**20)] if self._can_size_folders else []
        for folder in WRITABLE:
            mode = ["--perms", "0755" if folder == WORK else "1777"] if self._can_set_modes else []
            options += [*mode, *size, "--tmpfs", folder]
        shown: dict[str, Path] = {}
        for system in map(Path, _SYSTEM):
            if system.is_symlink():
                options += ["--symlink", os.readlink(system), str(system)]
            elif system.is_dir():
                shown[str(system)] = system
        for pattern in _SETTINGS + (_NETWORK_SETTINGS if spec.network else ()):
            shown |= {str(path): path.resolve() for path in Path("/etc").glob(pattern) if path.exists()}
        covers = [fixture for fixture in fixtures(bound) if fixture not in bound]
        for cover in covers:
            options += ["--tmpfs", cover]
        for inside, source in (shown | bound).items():
            # bubblewrap would make the folders above a mount private to root.
            options += ["--dir", str(Path(inside).parent), "--ro-bind", str(source), inside]
            for cover in workspace_sightings({inside: source}, self._root):
                options += ["--tmpfs", cover]
                covers.append(cover)
        for folder in [*covers, "/dev", "/"]:
            options += ["--remount-ro", folder]
        return [*options, "--chdir", "/"]


def is_always_mounted(folder: Path) -> bool:
    """Whether a box shows it, unless it is the workspace that the sandbox was opened on."""
    return any(folder.resolve().is_relative_to(system) for system in (*_SYSTEM, sys.base_prefix))


def _isolation(spec: BoxSpec, user: int) -> list[str]:
    options = ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--as-pid-1"]
    options += ["--hostname", "box", "--new-session", "--cap-drop", "ALL"]
    if not spec.network:
        options.append("--unshare-net")
    if os.getuid():
        return [*options, "--unshare-user", "--gid", str(user)]
    # In a user namespace root would still be root to the kernel. The supervisor uses these to stop being so.
    return [*options, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_CHOWN"]


def _find_python() -> tuple[Path, dict[str, Path]]:
    """The system's Python, or else the one behind casebook's own, with the folder that it needs."""
    check = f"import sys, ctypes; print(sys.version_info >= {_OLDEST_PYTHON})"
    for folder in _PATH:
        python = Path(folder, "python3")
        mounted = any(python.resolve().is_relative_to(system) for system in _SYSTEM)
        if python.exists() and mounted and _output(str(python), "-I", "-S", "-c", check).strip() == "True":
            return python, {}
    home = Path(sys.base_prefix).resolve()
    if not (home / "bin/python3").exists():
        raise Outage("bubblewrap found no Python to run. Install one with `sudo apt install python3`.")
    return home / "bin/python3", {str(home): home}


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
