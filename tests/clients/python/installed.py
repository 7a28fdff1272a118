"""Importing this builds the wheel around $PADDOCK, installs it, and lets `paddock` be imported."""

import asyncio
import atexit
import functools
import inspect
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(ROOT / "tests/e2e"))

from harness import PATIENCE_S, PROGRAM, ProgramTest  # noqa: E402

_scratch = Path(tempfile.mkdtemp(prefix="paddock-wheel-", dir="/var/tmp"))
atexit.register(shutil.rmtree, _scratch)
SITE = _scratch / "site"
WHEEL = Path(subprocess.check_output(
    [sys.executable, "-B", ROOT / "tools/clients/python/build_wheel.py", PROGRAM, _scratch],
    text=True).strip())
subprocess.run(["/usr/bin/python3", "-I", "-m", "pip", "--isolated", "install", "--quiet",
                "--no-index", "--no-compile", "--root-user-action=ignore", "--target", SITE, WHEEL],
               check=True)
sys.path.insert(0, str(SITE))
logging.getLogger("paddock").addHandler(logging.NullHandler())

import paddock  # noqa: E402

WRITE = {"command": "echo hello >>note"}
RETRY = {**WRITE, "sandbox_permissions": "workspace-write", "justification": "A note."}
HOLD = {"command": "echo run >>runs; until [ -e go ]; do sleep 0.02; done"}


async def until(condition):
    """Returns the first true value of `condition`, which may be a coroutine function."""
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        await asyncio.sleep(0.01)


class ClientTest(ProgramTest):
    """An `async def` test has a loop of its own, and `self.client`, which is not yet started."""

    def __init_subclass__(cls):
        for name, test in inspect.getmembers(cls, inspect.iscoroutinefunction):
            if name.startswith("test_"):
                setattr(cls, name, cls._in_a_loop(test))

    @staticmethod
    def _in_a_loop(test):
        async def run(self):
            faults = []
            asyncio.get_running_loop().set_exception_handler(lambda _, fault: faults.append(fault))
            self.client = self.new_client()
            try:
                await asyncio.wait_for(test(self), PATIENCE_S)
            finally:
                for client in self._clients:
                    await client.close()
            self.assertEqual(faults, [])

        return functools.wraps(test)(lambda self: asyncio.run(run(self)))

    def setUp(self):
        super().setUp()
        self._clients = []
        self.note = self.workspace / "note"
        self.env["PYTHONPATH"] = str(SITE)
        self.program = self.script(f'echo $$ >>{self.root}/pids; exec {paddock.PROGRAM} "$@"')

    def script(self, text):
        path = Path(tempfile.mkdtemp(dir=self.root)) / "program"
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def new_client(self, kind=paddock.Paddock, **options):
        self._clients.append(kind(**{"program": self.program, "env": self.env, **options}))
        return self._clients[-1]

    def open(self, preset="workspace-write", client=None, **options):
        return (client or self.client).session(workspace=self.workspace, preset=preset, **options)

    def servers(self):
        """The process ids of all that this test's clients have started, oldest first."""
        return [int(pid) for pid in (self.root / "pids").read_text().split()]

    def signal_server(self, number=signal.SIGKILL):
        os.kill(self.servers()[-1], number)

    async def assert_fails(self, request, code, *mentions):
        with self.assertRaises(paddock.PaddockError) as caught:
            await request
        self.assertEqual(caught.exception.code, code, caught.exception)
        for words in mentions:
            self.assertIn(words, str(caught.exception))
