"""A call's traceparent."""

from harness import ProgramTest

PARENT = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"


class Traceparent(ProgramTest):
    def setUp(self):
        super().setUp()
        self.session = self.new_session()

    def logged(self):
        return [event["data"].get("traceparent") for event in self.events(self.session)
                if event["type"] == "tool/call"]

    def test_it_is_logged_and_a_resend_may_have_another(self):
        first = self.bash(self.session, "echo x >>runs", "--call-id", "c", "--traceparent", PARENT)
        again = self.serve().request(
            "tools/call", session=self.session, tool="bash", call_id="c",
            arguments={"command": "echo x >>runs"}, traceparent=PARENT.replace("4b", "5c"))
        self.bash(self.session, "true")

        self.assertEqual([first["replayed"], again["replayed"]], [False, True])
        self.assertEqual((self.workspace / "runs").read_text(), "x\n")
        self.assertEqual(self.logged(), [PARENT, None])

    def test_a_malformed_one_runs_nothing(self):
        for bad in ("x", PARENT.upper(), PARENT + "-more", "ff" + PARENT[2:],
                    f"00-{'0' * 32}-00f067aa0ba902b7-01"):
            result = self.bash(self.session, "touch ran", "--traceparent", bad)
            self.assert_ended(result, "error", "INVALID_ARGUMENTS")
            self.assertIn("traceparent", result["text"])
        self.assertFalse((self.workspace / "ran").exists())
        self.assertEqual(set(self.logged()), {None})
        later_version = "01" + PARENT[2:] + "-more"
        self.assert_ended(self.bash(self.session, "true", "--traceparent", later_version), "ok")
