"""The `paddock` command, which is the program that this package carries."""

import os
import signal
import sys

from ._client import PROGRAM


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(PROGRAM, ["paddock", *sys.argv[1:]])


if __name__ == "__main__":
    main()
