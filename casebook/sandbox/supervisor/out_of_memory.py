"""Recognising a program that died for want of memory which it never got, and so never showed."""

from __future__ import annotations

import os
import signal
import struct

_LOADED_SEGMENT = 1


def starved(exit_code: int, errors: bytes, program: str, largest_request: int, limit_bytes: int) -> bool:
    if exit_code == 0:
        return False
    if largest_request > limit_bytes:
        return True
    if exit_code == -signal.SIGSEGV:
        machine_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        return _static_bytes(program) > max(limit_bytes, machine_bytes)
    last_line = errors.rstrip().rpartition(b"\n")[2]
    if exit_code == -signal.SIGABRT:
        return last_line.endswith(b"std::bad_alloc")
    return last_line.partition(b":")[0].endswith(b"MemoryError")


def _static_bytes(program: str) -> int:
    """The size of a 64-bit ELF program's code and static arrays. Linux kills one larger than the machine."""
    if not os.path.isfile(program):
        return 0
    try:
        with open(program, "rb") as file:
            head = file.read(4096)
        if not head.startswith(b"\x7fELF\x02"):
            return 0
        table, entry_size, count = struct.unpack_from("<Q14xHH", head, 32)
        segments = [struct.unpack_from("<I36xQ", head, table + entry_size * index) for index in range(count)]
    except (OSError, OverflowError, struct.error):
        return 0
    return sum(size for kind, size in segments if kind == _LOADED_SEGMENT)
