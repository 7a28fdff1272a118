"""Kills two loaded workers at random while an operator switches presets.

PADDOCK_KILLS sets how often (default 20), and PADDOCK_SEED the choices.
"""

import collections
import contextlib
import json
import os
import random
import time
from pathlib import Path

from harness import ProgramTest, wait_until

KILLS = int(os.environ.get("PADDOCK_KILLS", "20"))
SEED = int(os.environ.get("PADDOCK_SEED", "1"))


def processes_in(directory):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink() == directory:
                found.append(process.name)
    return found


class Kills(ProgramTest):
    def setUp(self):
        super().setUp()
        self.chance = random.Random(SEED)
        # Where this machine has cgroups to give, every command gets one and notes which.
        self.configure(f"sandbox.write = ['{self.outside}']\nlimits.tasks = 64")
        if self.json("run", "-c", "true")["status"] != "ok":
            self.configure(f"sandbox.write = ['{self.outside}']")
        self.sessions = [self.new_session() for _ in range(3)]
        self.sent = {}  # The session of each call.
        self.acknowledged = {}  # Its status, as first heard.

    def worker(self):
        server = self.serve()
        server.request("version")
        return server

    def send(self, server, name):
        session = self.sent.setdefault(name, self.chance.choice(self.sessions))
        command = (f"echo {name} >>$TMPDIR/ran; grep -ao 'paddock-call[^/]*' /proc/self/cgroup "
                   f">>{self.outside}/cgroups; setsid sleep 60 & touch {name}; true")
        return server.begin("tools/call", session=session, tool="bash", call_id=name,
                            arguments={"command": command})

    def hear(self, result):
        self.assertIn(result["status"], ("ok", "interrupted"), result)
        first = self.acknowledged.setdefault(result["call_id"], result["status"])
        self.assertEqual(result["status"], first)

    def kill(self, server):
        server.process.kill()
        with contextlib.suppress(BrokenPipeError):
            server.finish()
        server.process.stdout.close()
        for message in server.received[1:]:
            if "result" in message:
                self.hear(message["result"])

    def test_nothing_is_lost_repeated_unlogged_or_left(self):
        workers, operator, heads = [self.worker(), self.worker()], self.worker(), set()
        for kill in range(KILLS):
            victim = self.chance.randrange(2)
            names = [f"c{kill}-{i}" for i in range(4)]
            for name in names:
                self.send(workers[victim], name)
            shared = [self.send(workers[1 - victim], name) for name in (names[0], f"d{kill}")]
            switch = operator.begin("preset/set", session=self.chance.choice(self.sessions),
                                    preset=self.chance.choice(["read-only", "workspace-write"]))
            time.sleep(self.chance.uniform(0, 0.12))
            self.kill(workers[victim])

            workers[victim] = self.worker()
            for request in [self.send(workers[victim], name) for name in names]:
                self.hear(workers[victim].result(request))
            for request in shared:
                self.hear(workers[1 - victim].result(request))
            heads.add(operator.result(switch)["head"])
        for server in (*workers, operator):
            server.finish()

        self.check_the_log(heads)
        wait_until(lambda: not processes_in(self.workspace))
        self.json("run", "-c", "true")  # A restart clears away what the dead have left.
        if (noted := self.outside / "cgroups").exists():
            names = set(noted.read_text().split())
            left = [path for path, _, _ in os.walk("/sys/fs/cgroup") if Path(path).name in names]
            self.assertEqual(left, [])

    def check_the_log(self, heads):
        events = [json.loads(line) for session in self.sessions
                  for line in self.paddock("export", session).stdout.splitlines()]
        starts, results = ({event["data"]["call_id"]: event["data"] for event in events
                            if event["type"] == kind} for kind in ("tool/start", "tool/result"))
        ran = collections.Counter(name for file in self.state.glob("scratch/**/ran")
                                  for name in file.read_text().split())

        self.assertLessEqual(heads, {event["hash"] for event in events})
        self.assertEqual({name: results[name]["status"] for name in self.sent}, self.acknowledged)
        self.assertEqual(set(ran.values()), {1})
        self.assertLessEqual(set(ran), set(starts))
        for name, start in starts.items():
            writable = start["policy"]["mode"] == "workspace-write"
            if self.acknowledged[name] == "ok":
                self.assertEqual((name in ran, (self.workspace / name).exists()), (True, writable))
            else:
                self.assertTrue(writable or not (self.workspace / name).exists())
        self.assertEqual(self.json("verify")["findings"], [])
        print(f"{KILLS} kills:", dict(collections.Counter(self.acknowledged.values())))
