"""Seccomp filters for a child process to put on itself. tests/vm tries those of systemd."""

from __future__ import annotations

import ctypes
import errno
import platform
import resource
import struct
from collections.abc import Callable
from typing import NamedTuple

KILL = 0x8000_0000
ALLOW = 0x7FFF_0000
COLUMN = ("x86_64", "aarch64").index(platform.machine())
NUMBERS = {
    "mount": (165, 40), "umount2": (166, 39), "pivot_root": (155, 41), "seccomp": (317, 277),
    "landlock_create_ruleset": (444, 444), "landlock_add_rule": (445, 445),
    "landlock_restrict_self": (446, 446), "openat2": (437, 437), "fchmod": (91, 52),
    "memfd_create": (319, 279), "signalfd4": (289, 74), "socket": (41, 198),
    "process_vm_readv": (310, 270), "unshare": (272, 97), "setns": (308, 268),
    "connect": (42, 203), "clone": (56, 220),
}
MOUNT = {"mount", "umount2", "pivot_root"}
LANDLOCK = {"landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self"}


class Rule(NamedTuple):
    call: str
    action: int
    bits: int = 0  # If given, it holds only when the argument has one of these.
    argument: int = 1


def fail(number: int) -> int:
    return 0x0005_0000 | number


def forbid(calls: set[str], action: int = KILL) -> list[Rule]:
    return [Rule(call, action) for call in sorted(calls)]


RESTRICT_SUID_SGID = [Rule("openat2", fail(errno.ENOSYS)),
                      Rule("fchmod", fail(errno.EPERM), 0o6000)]
MEMFD_NOEXEC = [Rule("memfd_create", fail(errno.EACCES), 0x10)]  # MFD_EXEC.


def no_namespaces(action: int) -> list[Rule]:
    every_kind = 0x7E02_0000  # Of CLONE_NEW*.
    return [Rule("clone", action, every_kind, 0), *forbid({"unshare", "setns"}, action)]


def installer(rules: list[Rule]) -> Callable[[], None]:
    """A `preexec_fn` that installs the rules."""
    load, if_equal, if_any, answer = 0x20, 0x15, 0x45, 0x06
    steps = []
    for rule in rules:
        test = [(load, 0, 0, 16 + 8 * rule.argument), (if_any, 0, 1, rule.bits)] * bool(rule.bits)
        steps += [(load, 0, 0, 0), (if_equal, 0, len(test) + 1, NUMBERS[rule.call][COLUMN]),
                  *test, (answer, 0, 0, rule.action)]
    steps.append((answer, 0, 0, ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_char_p, ctypes.c_ulong, ctypes.c_ulong]

    def install() -> None:
        set_no_new_privs, set_seccomp, mode_filter = 38, 22, 2
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if prctl(set_no_new_privs, 1, None, 0, 0) or prctl(set_seccomp, mode_filter, program, 0, 0):
            raise OSError("cannot install the filter")

    return install
