"""`audit --against`: what another preset would have made of each call."""

import csv
import shutil

from audit_support import AuditTest, as_lines


class Against(AuditTest):
    def would(self, preset, *flags):
        rows = self.json("audit", "--against", preset, *flags)
        self.assertTrue(all(row["would_reason"] for row in rows), rows)
        return [row["would"] for row in rows]

    def work(self, session):
        """Makes the same calls in any session, and says what really became of each."""
        (self.workspace / "old").write_text("old")
        results = [self.bash(session, command, "--on-ask", "defer") for command in
                   ("ls", "touch f", "echo x >$TMPDIR/t", f"touch {self.outside}/f")]
        results += [self.tool(session, "read_file", path="old"),
                    self.tool(session, "read_file", path=self.config),
                    self.tool(session, "write_file", "--on-ask", "defer", path=session, content="")]
        return ["ask" if result["status"] == "pending" else
                "be-refused" if result["status"] == "refused" else
                "be-denied" if result["code"] == "NOT_READABLE" or result["sandbox"]["denied"] else
                "run" for result in results]

    def test_it_says_what_the_engine_really_does(self):
        logged = self.new_session("gated-auto")
        self.json("policy", "set", logged, "--gate", "none", "--network", "off")
        self.work(logged)
        presets = ("read-only", "workspace-write", "gated-safe", "gated-ask", "gated-auto")
        real = {preset: self.work(self.new_session(preset)) for preset in presets}
        shutil.rmtree(self.workspace)
        self.workspace.mkdir()

        self.assertEqual({preset: self.would(preset, "-s", logged) for preset in presets}, real)
        self.assertEqual(set(sum(real.values(), [])), {"run", "ask", "be-refused", "be-denied"})

    def test_an_escalation(self):
        self.configure("[presets.alone]\nmode = 'read-only'\napproval = 'never'\n")
        self.approved(self.new_session("read-only"), "touch f", "--escalate", "workspace-write")

        self.assertEqual(self.would("read-only"), ["be-denied", "ask"])
        self.assertEqual(self.would("alone"), ["be-denied", "be-refused"])
        self.assertEqual(self.would("workspace-write"), ["unknown", "run"])
        self.assertEqual(self.would("danger-full-access"), ["run", "run"])

    def test_a_narrower_preset_might_have_given_an_escalation_its_denial(self):
        session = self.new_session()
        self.bash(session, "touch f")
        refused = self.bash(session, "touch f", "--escalate", "danger-full-access",
                            "--justification", "it writes")

        self.assertEqual(refused["code"], "ESCALATION_UNGROUNDED")
        self.assertEqual(self.would("workspace-write"), ["run", "be-refused"])
        self.assertEqual(self.would("read-only"), ["be-denied", "unknown"])

    def test_the_rules_are_those_of_the_time(self):
        self.configure("[gate]\nguarded = ['*.lock']\n"
                       "[[gate.rules]]\nprefix = ['ls', '-l']\nclass = 'dangerous'\n"
                       "[[approval.rules]]\nmode = 'workspace-write'\nanswer = 'allow'\n")
        session = self.new_session("read-only")
        for command in ("ls", "ls -l", "touch a.lock"):
            self.bash(session, command)
        self.bash(session, "touch f", "--escalate", "workspace-write",
                  "--justification", "it writes")
        self.configure("")

        self.assertEqual(self.would("gated-auto"), ["run", "be-refused", "be-refused", "run"])
        self.assertEqual(self.would("read-only"), ["run", "run", "be-denied", "run"])

    def test_a_gap_in_the_log_is_unknown(self):
        self.bash(self.new_session("danger-full-access"), "touch unwatched")
        self.bash(self.new_session("gated-safe"), "touch refused")
        networked = self.new_session()
        self.json("policy", "set", networked, "--network", "host")
        self.bash(networked, "true")
        self.load(as_lines([
            {"type": "session", "version": 0, "id": "foreign", "createdAt": 1, "cwd": "/srv"},
            {"type": "tool/call", "seq": 0, "time": 1,
             "data": {"callId": "c", "name": "bash", "arguments": '{"command": "ls"}'}}]))
        self.assertEqual(self.would("workspace-write"), ["unknown"] * 4)

        self.configure("[log]\ncontent = 'metadata'\n")
        session = self.new_session()
        self.bash(session, "touch f")
        self.assertEqual([self.would(preset, "-s", session)[0] for preset in
                          ("read-only", "gated-auto", "workspace-write")],
                         ["unknown", "unknown", "run"])

    def test_jobs_and_a_hosts_tools(self):
        server, session = self.serve(), self.new_session()
        server.request("tools/register", name="mail", description="", input_schema={})
        sent = server.begin("tools/call", session=session, tool="mail")
        invoked = server.next(lambda message: message.get("method") == "tool/invoke")
        server.post({"id": invoked["id"], "result": {"text": "sent"}})
        server.result(sent)
        for command in ("touch f", "sleep 60"):
            server.request("tools/call", session=session, tool="bash", stream=True,
                           arguments={"command": command, "background": True})
        server.notice("job/ended")
        for tool in ("job_list", "no_such_tool"):
            server.request("tools/call", session=session, tool=tool)

        self.assertEqual(self.would("read-only"),
                         ["run", "be-denied", "unknown", "run", "be-refused"])
        self.assertEqual(self.would("gated-ask")[:2], ["unknown", "ask"])

    def test_each_form_shows_it(self):
        self.bash(self.new_session(), "touch f")
        reason = f"it could not change {self.workspace}/f"

        text = self.paddock("audit", "--against", "read-only").stdout
        self.assertIn(reason, text)
        self.assertIn("Under read-only: 1 be-denied.", text)
        lines = self.paddock("audit", "--against", "read-only", "--csv").stdout.splitlines()
        self.assertEqual([(row["would"], row["would_reason"]) for row in csv.DictReader(lines)],
                         [("be-denied", reason)])
        self.assertNotIn("would", self.json("audit")[0])
        self.assert_error(self.json("audit", "--against", "lax"), "INVALID_ARGUMENTS", "read-only")
