"""The fault run, directly and through PgBouncer.

PADDOCK_FAULTS sets how many faults each run has (default 25), and PADDOCK_SEED the choices. A run
that fails keeps its directory, with a trace and each engine's stderr.
"""

import asyncio
import collections
import copy
import json
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from fault_checks import Outage, violations
from fault_run import ENGINE_FAULTS, SERVER_FAULTS, FaultRun
from fleet import Cluster

FAULTS = int(os.environ.get("PADDOCK_FAULTS", "25"))
SEED = int(os.environ.get("PADDOCK_SEED", "1"))


class Direct(unittest.TestCase):
    pooled = False
    synchronous = True

    @classmethod
    def setUpClass(cls):
        cluster = Cluster(cls.pooled, cls.synchronous)
        cls.addClassCleanup(cluster.close)
        cls.root = Path(tempfile.mkdtemp(prefix="paddock-faults-", dir="/var/tmp")).resolve()
        cls.evidence = evidence = asyncio.run(FaultRun(cls.root, cluster, SEED).run(FAULTS))
        cls.statuses = collections.Counter(heard[0] for heard in evidence.statuses.values())
        cut_short = {call for call, deadline in evidence.lapses()
                     if max(evidence.beats.get(call, [0])) > deadline - evidence.lease_s}
        print(f"{cls.__name__}, seed {SEED}, {evidence.end - evidence.start:.0f} s:",
              f"faults {dict(evidence.faults)}, calls {dict(cls.statuses)},",
              f"{len(cut_short)} commands lost their lease, {len(evidence.events)} events")
        if violations(evidence):
            (cls.root / "events.json").write_text(json.dumps(evidence.events))
        else:
            shutil.rmtree(cls.root)

    def test_every_promise_is_kept(self):
        self.assertFalse(violations(self.evidence), f"see {self.root}")

    def test_every_fault_struck_and_work_went_on(self):
        self.assertEqual(set(self.evidence.faults), {*ENGINE_FAULTS, *SERVER_FAULTS})
        self.assertEqual(self.evidence.faults.total(), FAULTS)
        self.assertGreater(self.statuses["ok"], FAULTS // 2)
        self.assertGreater(self.statuses["interrupted"], 0)

    def test_each_check_sees_its_own_breach(self):
        call = "a-x-last"
        began, pid = self.evidence.runs[call][0], self.evidence.sends[call][-1][1]

        def forget(evidence, kind):
            evidence.events.remove(evidence.by_call(kind)[call][0])

        def lapse(evidence):
            evidence.sends[call] = [(began - 1, pid)]
            evidence.outages.append(Outage(pid, began - evidence.lease_s + 1e-6, began + 1))

        for check, breach in [
            ("repeated", lambda evidence: evidence.runs[call].append(began + 1)),
            ("unlogged", lambda evidence: forget(evidence, "tool/start")),
            ("outlived", lambda evidence: evidence.beats[call].append(evidence.end + 1)),
            ("outlived", lapse),
            ("lost", lambda evidence: forget(evidence, "tool/result")),
            ("lost", lambda evidence: evidence.receipts.append(("note", {"seq": 0}))),
            ("misdated", lambda evidence: evidence.events[0].update(time=0)),
        ]:
            with self.subTest(check):
                evidence = copy.deepcopy(self.evidence)
                breach(evidence)
                self.assertIn(check, violations(evidence))


class Pooled(Direct):
    pooled = True
