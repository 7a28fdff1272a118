"""What runs and waits, what takes the disk, the figures, and diagnostics."""

import json
import re
import select
import signal

from harness import PATIENCE_S, ProgramTest, Server, wait_until


def next_line(process):
    """Unbuffered, so that a line that has come is never waited for."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([process.stdout], [], [], PATIENCE_S)[0], "waited in vain"
        piece = process.stdout.raw.read(1)
        assert piece, "the output has ended"
        line += piece
    return line.decode()


class MonitoringTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.configure("[limits]\nrunning_calls = 1\n[approval]\nrequire_denial = false\n")
        self.acme = self.new_session("read-only", "--label", "tenant=acme")
        self.other = self.new_session("read-only", "--label", "tenant=other")

    def ask(self, session, command="touch f"):
        return self.bash(session, command, "--escalate", "workspace-write", "--justification",
                         "needed", "--on-ask", "defer")["approval"]["id"]

    def job(self, server, session, command="sleep 100"):
        return server.request("tools/call", session=session, tool="bash",
                              arguments={"command": command, "background": True})["job_id"]

    def states(self, *flags):
        return [(row["state"], row["summary"]) for row in self.json("ps", *flags)]


class LiveCalls(MonitoringTest):
    def test_each_state_shows_until_its_call_ends(self):
        self.bash(self.acme, "true")
        self.assertEqual(self.paddock("ps").stdout, "Nothing runs or waits.\n")
        server = self.serve()
        job, ask = self.job(server, self.acme), self.ask(self.other)
        for count, command in enumerate(("sleep 101", "sleep 102"), start=3):
            server.begin("tools/call", session=self.acme, tool="bash",
                         arguments={"command": command})
            wait_until(lambda: len(self.states()) == count)

        rows = self.json("ps")
        self.assertEqual([(row["kind"], row["state"], row["summary"]) for row in rows],
                         [("job", "running", "sleep 100"), ("call", "waiting", "touch f"),
                          ("call", "running", "sleep 101"), ("call", "queued", "sleep 102")])
        self.assertEqual((rows[0]["job_id"], rows[1]["ask_id"]), (job, ask))
        self.assertEqual([bool(row["engine"]) for row in rows], [True, False, True, False])
        self.assertGreater(rows[0]["age_ms"], rows[3]["age_ms"])
        self.assertEqual(self.states("--label", "tenant=other"), [("waiting", "touch f")])
        self.assertEqual(len(server.request("engine/ps", labels={"tenant": "acme"})), 3)
        stats = self.json("stats")
        self.assertEqual([stats[name] for name in ("jobs", "waiting", "running", "queued",
                                                   "busy_engines")], [1] * 5)

        self.paddock("lock", "--all")
        wait_until(lambda: self.states("--label", "tenant=acme") == [])
        self.assert_error(self.json("ps", "--label", "tenant=nobody"), "NOT_FOUND", "tenant=nobody")

    def test_a_session_that_waits_is_not_idle(self):
        ask = self.ask(self.acme)
        self.assertEqual(self.json("session", "show", self.acme)["waiting"],
                         [self.json("approvals", "show", ask)["call_id"]])
        self.assertRegex(self.paddock("session", "list").stdout, r"(?s)1 waiting.*idle")
        self.paddock("approvals", "reject", ask)
        self.assertEqual(self.json("session", "show", self.acme)["waiting"], [])
        self.assertEqual(self.states(), [])

    def test_what_a_dead_engine_left_and_a_forks_copy_are_not_running(self):
        self.configure("[log]\nlease_s = 1\n")
        server = self.serve()
        self.job(server, self.acme)
        self.paddock("session", "fork", self.acme)
        self.assertEqual(len(self.states()), 1)
        server.process.kill()
        wait_until(lambda: self.states() == [])

    def test_a_summary_cannot_steer_the_terminal(self):
        self.ask(self.acme, "echo \x1b[2J")
        self.assertIn(r"echo \x1b[2J", self.paddock("ps").stdout)

    def test_watching_prints_each_change(self):
        watcher = self.start("ps", "--watch", "--json")
        self.assertEqual(json.loads(next_line(watcher)), [])
        ask = self.ask(self.acme)
        self.assertEqual(json.loads(next_line(watcher))[0]["ask_id"], ask)
        self.paddock("approvals", "reject", ask)
        self.assertEqual(json.loads(next_line(watcher)), [])
        watcher.send_signal(signal.SIGINT)
        self.assertEqual(watcher.wait(PATIENCE_S), 0)

    def test_a_label_that_lists_nothing_is_not_taken_for_an_empty_log(self):
        self.assertEqual(self.paddock("session", "list", "--label", "a=b").stdout,
                         "No session matches.\n")

    def test_a_follower_ends_with_its_reader(self):
        self.ask(self.acme)
        for words in (["ps", "--watch"], ["approvals", "list", "--follow"], ["feed", "--follow"],
                      ["replay", self.acme, "--follow"]):
            with self.subTest(words):
                follower = self.start(*words)
                next_line(follower)
                follower.stdout.close()
                follower.wait(PATIENCE_S)
                self.assertEqual(follower.stderr.read(), b"")

    def test_following_asks_by_label(self):
        first = self.ask(self.acme)
        follower = self.start("approvals", "list", "--follow", "--label", "tenant=acme", "--json")
        self.assertEqual(json.loads(next_line(follower))["id"], first)
        foreign, second = self.ask(self.other), self.ask(self.acme, "touch g")
        self.assertEqual(json.loads(next_line(follower))["id"], second)
        self.paddock("approvals", "allow", first)
        answered = json.loads(next_line(follower))
        self.assertEqual((answered["id"], answered["outcome"]), (first, "allowed-once"))
        listed = self.json("approvals", "list", "--label", "tenant=other")
        self.assertEqual([ask["id"] for ask in listed], [foreign])
        self.assert_error(self.json("approvals", "list", "-f", "--label", "a=b"), "NOT_FOUND")


class Figures(MonitoringTest):
    def test_stats_count_what_the_log_holds_in_both_forms(self):
        self.bash(self.acme, "true")
        self.bash(self.acme, "touch denied")
        self.ask(self.other)
        stats = self.json("stats")
        self.assertEqual([stats[name] for name in ("sessions", "calls", "denied_calls", "asks")],
                         [2, 3, 1, 1])
        self.assertEqual(stats["events"], self.json("verify")["events"])
        self.assertGreater(stats["log_bytes"], 0)

        text = self.paddock("stats", "--prometheus").stdout
        self.assertIn('\npaddock_live_calls{state="waiting"} 1\n', text)
        self.assertIn("\npaddock_calls 3\n", text)
        family = r'# HELP (\w+) .+\n# TYPE \1 gauge\n(?:\1(?:\{state="\w+"\})? [\d.]+\n)+'
        self.assertEqual(re.sub(family, "", text), "")

    def test_usage_tells_log_scratch_and_history_apart(self):
        kept = self.new_session("workspace-write", "--history", "--label", "tenant=acme")
        self.bash(self.acme, "head -c 3000000 /dev/urandom >$TMPDIR/big")
        self.bash(kept, "head -c 1000000 /dev/urandom >big")
        rows = self.json("usage")
        self.assertEqual([(row["session"], row["scratch_bytes"] // 10**6,
                           row["history_bytes"] // 10**6) for row in rows],
                         [(self.acme, 3, 0), (kept, 0, 1), (self.other, 0, 0)])
        self.assertGreater(rows[0]["log_bytes"], rows[2]["log_bytes"])
        self.assertEqual(self.json("usage", kept), [rows[1]])
        self.assertEqual(self.json("usage", "--label", "tenant=acme", "--limit", 1), rows[:1])
        self.assertIn("2.8 MiB", self.paddock("usage").stdout)
        self.assertRegex(self.paddock("usage").stdout, rf"These {len(rows)} sessions take \S+ MiB")
        self.assert_error(self.json("usage", "nobody"), "NOT_FOUND")

    def test_scratch_is_cleared_only_when_idle_and_no_link_is_followed(self):
        (self.outside / "kept").write_text("kept")
        server = self.serve()

        def succeeds(command):
            return server.request("tools/call", session=self.acme, tool="bash",
                                  arguments={"command": command})["status"] == "ok"

        self.assertTrue(succeeds(f"cd $TMPDIR; ln -s {self.outside} link; mkdir -p a/b; "
                                 "chmod 0 a; head -c 1000000 /dev/urandom >big"))
        self.job(server, self.acme)
        self.assert_error(self.json("scratch", "clear", self.acme), "CALL_CONFLICT", "in use")
        self.paddock("cancel", self.acme)
        server.notice("job/ended")
        self.assertGreater(self.json("scratch", "clear", self.acme, "--dry-run")["freed_bytes"],
                           10**6)
        self.assertTrue(succeeds("test -f $TMPDIR/big"))

        self.paddock("lock", self.acme)
        cleared = self.json("scratch", "clear", "--label", "tenant=acme", "--by", "ops")
        self.paddock("unlock", self.acme)
        self.assertEqual((cleared["sessions"], cleared["freed_bytes"] // 10**6), ([self.acme], 1))
        self.assertEqual(self.json("usage", self.acme)[0]["scratch_bytes"], 0)
        self.assertTrue(succeeds("test ! -e $TMPDIR/big && touch $TMPDIR/new"))
        self.assertEqual((self.outside / "kept").read_text(), "kept")
        self.assertEqual([event["data"]["by"] for event in self.events(self.acme)
                          if event["type"] == "session/file"], ["ops"])
        self.assertTrue(self.json("verify")["ok"])

    def test_a_list_of_several_pages_has_each_session_once(self):
        server = self.serve()
        for request in [server.begin("session/create") for _ in range(1003)]:
            server.result(request)
        listed = [session["id"] for session in self.json("session", "list")]
        self.assertEqual((len(listed), len(set(listed))), (1005, 1005))
        rows = self.paddock("session", "list").stdout.splitlines()
        self.assertEqual([row.split()[0] for row in rows], ["SESSION", *listed])
        page = server.request("session/list", after=listed[1], limit=501)
        self.assertEqual([session["id"] for session in page], listed[2:503])


class Diagnostics(ProgramTest):
    def test_a_call_is_traced_only_on_request_and_never_with_its_text(self):
        session = self.new_session()
        run = ("run", "-s", session, "-c", "echo out; : hunter2; exit 3", "--call-id")
        self.assertNotIn("ended as", self.paddock(*run, "quiet").stderr)

        done = self.paddock(*run, "c\n1", "--log-level", "debug", "--log-format", "json")
        lines = [json.loads(line) for line in done.stderr.splitlines() if line.startswith("{")]
        self.assertEqual(done.stdout, "out\n")
        self.assertEqual([(line["level"], line["session"], line["call_id"]) for line in lines],
                         [(level, session, "c\n1") for level in ("debug", "info", "info")])
        self.assertIn("ended as failed with exit code 3", lines[-1]["message"])
        self.assertRegex(lines[0]["time"], r"^\d{4}-\d\d-\d\dT[\d:.]{12}Z$")
        self.assertNotIn("hunter2", done.stderr)

        self.env["PADDOCK_LOG_LEVEL"] = "info"
        text = self.paddock(*run, "c\x1b2").stderr
        self.assertRegex(text, rf"paddock info: .* started .* session={session} call_id=c\\x1b2\n")
        self.assertNotIn("received", text)

    def test_a_traceparent_follows_its_call(self):
        trace = f"00-{'ab' * 16}-{'cd' * 8}-01"
        session = self.new_session()
        server = Server(self.start("serve", "--log-level=info", "--log-format=json"))
        server.request("tools/call", session=session, tool="bash", traceparent=trace,
                       arguments={"command": "sleep 100", "background": True})
        self.assertEqual(self.json("ps")[0]["traceparent"], trace)
        server.finish()
        lines = [json.loads(line) for line in server.process.stderr]
        self.assertEqual([line["traceparent"] for line in lines if "session" in line], [trace] * 4)

    def test_a_secret_in_a_tools_name_is_masked(self):
        token = "ghp_" + "a1B2" * 9
        done = self.paddock("call", "-s", self.new_session(), token, "--log-level=info", "--json")
        self.assertIn("UNKNOWN_TOOL", done.stderr)
        self.assertNotIn(token, done.stderr)

    def test_an_unknown_level_is_an_error(self):
        self.env["PADDOCK_LOG_LEVEL"] = "loud"
        self.assert_error(self.json("ps"), "INVALID_ARGUMENTS", "PADDOCK_LOG_LEVEL", "debug")
