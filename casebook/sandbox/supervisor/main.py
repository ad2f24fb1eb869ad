"""The first process of a box: it serves casebook's requests, and takes the box with it when casebook goes."""

from __future__ import annotations

import marshal
import os
import signal

from casebook.sandbox.supervisor import folders, frames, kernel, processes
from casebook.sandbox.supervisor.command import CommandRun, Surroundings


def serve(
    writable: list[str], disk_bytes: int, mounts: list[str], fixtures: list[str], user: int, confined: bool
) -> None:
    """`writable` is the work folder, then the temporary one, then any other. Root becomes `user`."""
    if confined != (os.getpid() == 1):
        raise SystemExit("the box has no process namespace of its own")
    # Linux drops a signal to a namespace's first process unless it has a handler, as Python's SIGINT does.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.umask(0o022)
    leaves_root = confined and os.getuid() == 0
    if leaves_root:
        # git distrusts a repository in someone else's folder. bubblewrap before 0.5 shares none of them.
        for folder in writable:
            if not os.stat(folder).st_mode & 0o002:
                os.chown(folder, user, user)
        kernel.become(user)
    around = Surroundings(frames.FrameStream(), writable, fixtures, disk_bytes)
    if confined:
        around.huge_requests = kernel.harden()
        # Before Linux 5.14 a user namespace's processes were counted with all the user's others.
        around.counts_own_processes = leaves_root or kernel.release() >= (5, 14)
    else:
        kernel.adopt_orphans()
    for mount in mounts:
        if not os.access(mount, os.R_OK):
            raise SystemExit(
                f"{mount} is mounted from a place that other users may not read (chmod -R a+rX mends it)"
            )
    try:
        around.channel.send(frames.DONE)
        _answer_requests(around)
    finally:
        if not confined:
            processes.ProcessTree(0).end()
            folders.remove(os.path.dirname(writable[0]))


def _answer_requests(around: Surroundings) -> None:
    channel = around.channel
    while True:
        for kind, payload in iter(channel.take, None):
            # What else arrives is the tail of a dialogue that this side has left.
            if kind in (frames.WRITE, frames.READ, frames.RUN, frames.WIPE):
                try:
                    reply = _answer(around, kind, payload)
                except OSError as error:
                    channel.send(frames.FAILED, str(error).encode(errors="replace"))
                else:
                    channel.send(frames.MISSING if reply is None else frames.DONE, reply or b"")
        channel.wait([], [], None)


def _answer(around: Surroundings, kind: int, payload: bytes) -> bytes | None:
    work, arguments = around.writable[0], marshal.loads(payload)
    if kind == frames.RUN:
        return _run(around, *arguments)
    if kind == frames.READ:
        return folders.read(work, arguments[0], around.disk_bytes)
    if kind == frames.WRITE:
        folders.write(work, *arguments)
    else:
        for folder in around.writable:
            folders.wipe(folder, around.fixtures)
    return b""


def _run(
    around: Surroundings,
    argv: list[str],
    env: dict[str, str],
    limits: dict[str, int],
    stdin: bytes | None,
    scratch: bool,
) -> bytes:
    work, temporary = around.writable[:2]
    plain = {"HOME": temporary, "TMPDIR": temporary, "LANG": "C.UTF-8", "USER": "box"}
    env = {**os.environ, **plain, **env}
    folders.open_up(work)
    os.chdir(work)
    if "/" not in argv[0] and not any(os.path.isfile(f"{path}/{argv[0]}") for path in os.get_exec_path(env)):
        raise FileNotFoundError(f"{argv[0]} is not installed there")
    saved = around.writable if scratch else []
    snapshots = [folders.FolderCopy(folder, around.disk_bytes, around.fixtures) for folder in saved]
    outcome = CommandRun(around, argv, env, limits, stdin).finish()
    for snapshot in snapshots:
        snapshot.restore()
    return outcome
