"""What the supervisor asks of Linux to put itself out of its programs' reach."""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import struct

_LIBC = ctypes.CDLL(None, use_errno=True)
_SET_DUMPABLE, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 4, 36, 38

# Each pair is a system call's number on x86-64, then on ARM64.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_SECCOMP, _MMAP = (317, 277), (9, 222)
_ABSENT = {
    # These hold memory that belongs to no process, or state that would outlive a command.
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # These open much of the kernel, and ordinary programs do without them.
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
    "syslog": (103, 116),
    # Its flags are out of a filter's sight, and the C library falls back on clone.
    "clone3": (435, 435),
}
_NEW_NAMESPACE = {"clone": (56, 220), "unshare": (272, 97)}
_AIMED_AT_A_PROCESS = {
    "prlimit64": (302, 261),
    "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119),
    "sched_setaffinity": (203, 122),
    "sched_setattr": (314, 274),
}
_SETPRIORITY = (141, 140)

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_ALLOW, _NOTIFY, _ERROR = 0x7FFF0000, 0x7FC00000, 0x50000
_CLONE_NEWUSER, _X32_CALLS, _PROT_WRITE, _MAP_NORESERVE = 0x10000000, 0x40000000, 2, 0x4000
_SET_FILTER, _NEW_LISTENER = 1, 8
_RECEIVE, _RESPOND, _CONTINUE = 0xC0502100, 0xC0182101, 1


def adopt_orphans() -> None:
    _call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def memory_file() -> int:
    name = ctypes.create_string_buffer(b"input")
    return _call("memfd_create", ctypes.addressof(name), 1)


def become(user: int) -> None:
    """Leave root, whom no process limit binds, for a user that no other box has."""
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)


def harden() -> int | None:
    """Forbid tracing and filter system calls. Give a descriptor for `huge_request`, where Linux has one."""
    _call("prctl", _SET_DUMPABLE, 0, 0, 0, 0)
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if os.uname().machine not in _MACHINES:
        return None
    column, architecture = _MACHINES[os.uname().machine]
    if release() >= (5, 5):
        try:
            return _install(_filter(column, architecture, _NOTIFY), column, _NEW_LISTENER)
        except OSError as error:
            # Linux allows one listener, and WSL or a container's runtime may have taken it.
            if error.errno not in (errno.EBUSY, errno.EINVAL, errno.ENOSYS):
                raise
    try:
        _install(_filter(column, architecture, _ALLOW), column, 0)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOSYS):
            raise
        raise SystemExit(
            f"Linux refuses to filter system calls (seccomp), as it does when an {os.uname().machine} image "
            "is emulated on another kind of CPU. Use an image that is built for this machine's CPU, or run "
            "on a machine of the image's kind"
        ) from None
    return None


def release() -> tuple[int, ...]:
    return tuple(int(part) for part in os.uname().release.replace("-", ".").split(".")[:2])


def huge_request(listener: int) -> int:
    """Let a request for 4 GiB or more go ahead, and give its size. If refused, it leaves no other trace."""
    notice = bytearray(80)
    try:
        fcntl.ioctl(listener, _RECEIVE, notice)
        fcntl.ioctl(listener, _RESPOND, bytearray(notice[:8] + struct.pack("qiI", 0, 0, _CONTINUE)))
    except (FileNotFoundError, InterruptedError):
        return 0
    return int(struct.unpack_from("Q", notice, 40)[0])


def _filter(column: int, architecture: int, on_huge_request: int) -> bytes:
    absent, forbidden = _step(_RETURN, _ERROR | errno.ENOSYS), _step(_RETURN, _ERROR | errno.EPERM)
    allow = _step(_RETURN, _ALLOW)
    program = _step(_LOAD, _ARCHITECTURE) + _unless(_IF_EQUAL, architecture, absent)
    program += _step(_LOAD, _NUMBER) + _when(_IF_AT_LEAST, _X32_CALLS, absent)
    for numbers in _ABSENT.values():
        program += _when(_IF_EQUAL, numbers[column], absent)
    for numbers in _NEW_NAMESPACE.values():
        check = _argument(0) + _when(_IF_ANY_BIT, _CLONE_NEWUSER, forbidden)
        program += _when(_IF_EQUAL, numbers[column], check + allow)
    for numbers in _AIMED_AT_A_PROCESS.values():
        program += _when(_IF_EQUAL, numbers[column], _argument(0) + _when(_IF_EQUAL, 1, forbidden) + allow)
    check = _argument(0) + _unless(_IF_EQUAL, os.PRIO_PROCESS, forbidden)
    check += _argument(1) + _when(_IF_EQUAL, 1, forbidden)
    program += _when(_IF_EQUAL, _SETPRIORITY[column], check + allow)
    check = _argument(1, high=True) + _when(_IF_EQUAL, 0, allow)
    check += _argument(2) + _unless(_IF_ANY_BIT, _PROT_WRITE, allow)
    check += _argument(3) + _when(_IF_ANY_BIT, _MAP_NORESERVE, allow)
    return program + _when(_IF_EQUAL, _MMAP[column], check + _step(_RETURN, on_huge_request)) + allow


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)


def _argument(index: int, high: bool = False) -> bytes:
    return _step(_LOAD, _ARGUMENTS + 8 * index + 4 * high)


def _when(test: int, value: int, body: bytes) -> bytes:
    return _step(test, value, skip_if_false=len(body) // 8) + body


def _unless(test: int, value: int, body: bytes) -> bytes:
    return _step(test, value, skip_if_true=len(body) // 8) + body


def _install(program: bytes, column: int, flags: int) -> int:
    steps = ctypes.create_string_buffer(program)
    header = ctypes.create_string_buffer(struct.pack("HP", len(program) // 8, ctypes.addressof(steps)))
    return _call("syscall", _SECCOMP[column], _SET_FILTER, flags, ctypes.addressof(header))


def _call(function: str, *arguments: int) -> int:
    result: int = getattr(_LIBC, function)(*map(ctypes.c_ulong, arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result
