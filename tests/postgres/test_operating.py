"""The operator's commands, with the log on a server."""

import test_by_label
import test_monitoring
from server_test import ServerTest


class OnServer(ServerTest):
    def setUp(self):
        super().setUp()
        self.env["PADDOCK_STORE"] = self.url


class ByLabel(test_by_label.ByLabel, OnServer):
    pass


class LiveCalls(test_monitoring.LiveCalls, OnServer):
    pass


class Figures(test_monitoring.Figures, OnServer):
    def test_files_on_another_machine_are_neither_measured_nor_cleared(self):
        self.bash(self.acme, "true")
        self.env["PADDOCK_MACHINE"] = "elsewhere"
        row, = self.json("usage", self.acme)
        self.assertEqual((row["scratch_bytes"], row["total_bytes"]), (None, row["log_bytes"]))
        self.assert_error(self.json("scratch", "clear", self.acme), "WRONG_MACHINE")


class WithoutALog(ServerTest):
    def test_there_is_nothing_to_count(self):
        self.assertEqual(self.json("stats", **self.on(self.url))["sessions"], 0)
        self.assertEqual(self.json("ps", **self.on(self.url)), [])

    def test_the_doctor_fails_a_log_that_has_moved(self):
        self.new_session()
        self.assertTrue(self.json("doctor")["ok"])
        self.assertEqual(self.paddock("copy-log", "--to", self.url).returncode, 0)
        done = self.paddock("doctor")
        self.assertEqual(done.returncode, 1)
        self.assertIn("has moved to", done.stdout)
        self.assertNotIn(self.server.password, done.stdout)
