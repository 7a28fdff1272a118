"""A restore whose process is killed, or stopped, as it enters a system call that changes a disk."""

import collections
import os
import re
import shutil
import signal

from harness import PROGRAM, wait_until
from undo_support import UndoTest

CALLS = "renameat,renameat2,unlinkat,mkdirat,symlinkat,chmod,fchmodat,fsync,fdatasync"
TREE = """echo 1 >changed; echo 2 >becomes-directory; mkdir gone locked; ln -s changed gone/link
echo old >locked/f; chmod 555 locked"""
HAVOC = """echo one >changed; rm -r gone becomes-directory; mkdir becomes-directory; echo 3 >added
echo new >locked/f"""


class Kills(UndoTest):
    def setUp(self):
        super().setUp()
        self.assertTrue(shutil.which("strace"), "these tests need strace")
        # LeakSanitizer cannot work under a tracer.
        self.env["ASAN_OPTIONS"] = self.env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
        self.person(TREE)
        self.begin()
        self.before = self.picture()
        self.turn()
        self.shell(HAVOC)
        self.after, self.end = self.picture(), self.now()

    def undo(self, *options):
        """Starts it under strace, which follows only the thread that does the work."""
        return self.start("-o", self.root / "trace", "-e", f"trace={CALLS}", *options, PROGRAM,
                          "undo", self.session, program="strace")

    def steps(self):
        """Each system call of one restore, by its name, its count and its line in the trace."""
        self.assertEqual(self.undo().wait(), 0)
        self.assertEqual(self.picture(), self.before)
        self.restore(to=self.end)
        counts = collections.Counter()
        for line in (self.root / "trace").read_text().splitlines():
            if name := re.match(r"\w+", line):
                counts[name[0]] += 1
                yield name[0], counts[name[0]], line

    def undo_until(self, name, count, end="KILL"):
        return self.undo("-e", f"inject={name}:signal={end}:when={count}")

    def step_that_renames(self, target):
        return next(step[:2] for step in self.steps() if re.match(rf'rename.*"{target}"', step[2]))

    def restores(self):
        events = self.server.request("session/events", session=self.session, limit=100_000)
        return [event["data"] for event in events if event["type"] == "session/restored"]

    def test_at_each_step_it_is_finished_or_was_never_begun(self):
        finishers = [lambda: self.call("job_list"), self.restore,
                     lambda: self.server.request("session/context", session=self.session)]
        for number, (name, count, line) in enumerate(list(self.steps())):
            ended = len(self.restores())
            self.undo_until(name, count).wait()
            finishers[number % len(finishers)]()
            begun = len(self.restores()) > ended
            self.assertEqual(self.picture(), self.before if begun else self.after, line)
            self.restore(to=self.end)
            self.assertEqual(self.picture(), self.after, line)
        self.assertGreater(sum("resumed" in end for end in self.restores()), 15)
        self.assert_verifies()

    def test_what_a_person_changes_after_the_crash_is_theirs_for_good(self):
        self.undo_until(*self.step_that_renames("f")).wait()
        self.assertEqual([self.text("changed"), self.text("locked/f")], ["1\n", "new\n"])
        self.person("echo mine | tee changed locked/f")

        self.call("job_list")

        self.assertEqual({path for path, state in self.picture().items()
                          if state != self.before.get(path)}, {"changed", "locked/f"})
        self.assertEqual(self.restore(to=self.end, skip_conflicts=True)["conflicts"],
                         ["changed", "locked/f"])
        self.assertEqual([self.text("changed"), self.text("locked/f")], ["mine\n", "mine\n"])

    def test_a_call_of_another_engine_waits_for_it(self):
        tracer = self.undo_until(*self.step_that_renames("changed"), end="STOP")
        self.addCleanup(tracer.kill)
        wait_until(lambda: "stopped by SIGSTOP" in (self.root / "trace").read_text())
        self.assert_refused("CALL_CONFLICT", "workspace/restore")
        stopped_at = self.now()
        waiting = self.send("bash", command="cat locked/f")
        wait_until(lambda: self.now() > stopped_at)

        os.killpg(tracer.pid, signal.SIGCONT)

        self.assertEqual((self.server.result(waiting)["stdout"], tracer.wait()), ("old\n", 0))
        self.assertNotIn("resumed", self.restores()[-1])
        self.assert_verifies()
