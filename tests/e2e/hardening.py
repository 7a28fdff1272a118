"""Stands in for a hardened host: a seccomp filter for a child process to put on itself."""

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
    "mount": (165, 40), "umount2": (166, 39), "pivot_root": (155, 41), "chroot": (161, 51),
    "open_tree": (428, 428), "move_mount": (429, 429), "fsopen": (430, 430),
    "fsconfig": (431, 431), "fsmount": (432, 432), "fspick": (433, 433),
    "mount_setattr": (442, 442), "seccomp": (317, 277), "landlock_create_ruleset": (444, 444),
    "landlock_add_rule": (445, 445), "landlock_restrict_self": (446, 446), "ptrace": (101, 117),
    "pidfd_getfd": (438, 438), "mincore": (27, 232), "bpf": (321, 280), "sethostname": (170, 161),
    "open_by_handle_at": (304, 265), "openat2": (437, 437),
    "fchmod": (91, 52), "memfd_create": (319, 279), "signalfd4": (289, 74), "socket": (41, 198),
    "process_vm_readv": (310, 270),
}
# As in systemd 252. Of the calls outside @system-service, those that a sandbox may want.
MOUNT = {"mount", "umount2", "pivot_root", "chroot", "open_tree", "move_mount", "fsopen",
         "fsconfig", "fsmount", "fspick", "mount_setattr"}
LANDLOCK = {"landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self"}
OUTSIDE_SYSTEM_SERVICE = MOUNT | LANDLOCK | {
    "seccomp", "ptrace", "pidfd_getfd", "mincore", "bpf", "sethostname", "open_by_handle_at"}


class Rule(NamedTuple):
    call: str
    action: int
    bits: int = 0  # If given, it holds only when the second argument has one of these.


def fail(number: int) -> int:
    return 0x0005_0000 | number


def forbid(calls: set[str], action: int = KILL) -> list[Rule]:
    return [Rule(call, action) for call in sorted(calls)]


RESTRICT_SUID_SGID = [Rule("openat2", fail(errno.ENOSYS)),
                      Rule("fchmod", fail(errno.EPERM), 0o6000)]
MEMFD_NOEXEC = [Rule("memfd_create", fail(errno.EACCES), 0x10)]  # MFD_EXEC.


def installer(rules: list[Rule]) -> Callable[[], None]:
    """A `preexec_fn` that installs the rules."""
    load, if_equal, if_any, answer = 0x20, 0x15, 0x45, 0x06
    steps = []
    for rule in rules:
        test = [(load, 0, 0, 24), (if_any, 0, 1, rule.bits)] if rule.bits else []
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
