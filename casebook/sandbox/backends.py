"""Opening the sandbox that the user asked for, or the best one that works here."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from casebook.errors import Fault, Outage
from casebook.sandbox.protocol import Backend, Command, Limits, Sandbox
from casebook.sandbox.supervised import SupervisedSandbox

IMAGE_VARIABLE = "CASEBOOK_SANDBOX_IMAGE"

_CONFINING: tuple[Backend, ...] = ("bubblewrap", "docker")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_PROBE = Command(["sh", "-c", "exit 7"], Limits(cpu_ms=5000, wall_ms=15000, memory_mb=256))


def open_sandbox(backend: Backend, *, root: Path, image: str | None = None) -> Sandbox:
    """A sandbox that works and never shows the workspace `root`. `image` is a ready Docker image."""
    reasons = []
    for candidate in _CONFINING if backend == "auto" else (backend,):
        try:
            return _open(candidate, root, image or os.environ.get(IMAGE_VARIABLE) or None)
        except Fault as fault:
            reasons.append(str(fault))
    raise Outage(" ".join(["There is no sandbox to run code in.", *reasons]))


def probe(backends: Sequence[Backend] = _CONFINING) -> list[tuple[Backend, bool, str]]:
    """Whether each back end works here, with its version or else the way to mend it. No image is built."""
    found: list[tuple[Backend, bool, str]] = []
    for backend in backends:
        try:
            found.append((backend, True, _describe(backend)))
        except Fault as fault:
            found.append((backend, False, str(fault)))
    return found


def _describe(backend: Backend) -> str:
    if backend == "docker":
        from casebook.sandbox.docker_engine import engine_version

        return engine_version()
    sandbox = _open(backend, Path(os.devnull), None)
    sandbox.close()
    return sandbox.description


def _open(backend: Backend, root: Path, image: str | None) -> Sandbox:
    if backend == "none":
        from casebook.sandbox.unconfined import open_unconfined

        return open_unconfined()
    if backend == "docker":
        from casebook.sandbox.docker import DockerLauncher

        advice = "An image needs sh, and python3 3.8 or later."
        return _tried(SupervisedSandbox(DockerLauncher(root, image)), "Docker", advice)
    from casebook.sandbox.bubblewrap import Bubblewrap

    advice = "It needs user namespaces, which containers and some systems turn off: see docs/sandbox.md."
    with suppress(OSError):
        if _APPARMOR_SWITCH.read_text().strip() == "1":
            advice = "AppArmor keeps it from user namespaces. docs/sandbox.md has a profile that allows them."
    return _tried(SupervisedSandbox(Bubblewrap(root)), "bubblewrap", advice)


def _tried(sandbox: Sandbox, name: str, advice: str) -> Sandbox:
    """A sandbox in which nothing runs must not be taken for programs that all fail."""
    try:
        with sandbox.box() as box:
            probe = box.run(_PROBE)
        if probe.exit_code != 7 or probe.exceeded:
            raise Fault(f"A trial command failed: {probe.stderr.decode(errors='replace').strip()}")
    except Fault as fault:
        sandbox.close()
        if "(seccomp)" in str(fault):
            advice = ""
        elif "Unknown option" in str(fault):
            advice = "This version of it is too old. Install a newer one."
        raise Outage(f"{name} does not work here. {str(fault).rstrip('.')}. {advice}".strip()) from fault
    return sandbox
