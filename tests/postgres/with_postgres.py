#!/usr/bin/env python3
"""Runs a command with a PostgreSQL server of its own, and exits with the command's status.

PADDOCK_TEST_POSTGRES holds the URL of a superuser, who may create databases. Without the server's
packages the status is 77, which CTest takes for a skip, or 1 where CI is set.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import unittest

sys.dont_write_bytecode = True

from servers import PgBouncer, Postgres  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pooled", action="store_true", help="go through PgBouncer")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not options.command:
        parser.error("a command is needed")

    with contextlib.ExitStack() as stack:
        server = stack.enter_context(Postgres())
        port = server.port
        if options.pooled:
            port = stack.enter_context(PgBouncer(port, server.password)).port
        env = {**os.environ, "PADDOCK_TEST_POSTGRES": server.url(port=port)}
        status = subprocess.call(options.command, env=env)
        return status if status >= 0 else 128 - status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except unittest.SkipTest as reason:
        print(f"skipped: {reason}", file=sys.stderr)
        sys.exit(77)
