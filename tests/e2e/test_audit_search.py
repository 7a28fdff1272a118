"""replay and audit."""

import csv
import io
import signal

from audit_support import AuditTest, as_lines
from harness import ServerError

FULL_ACCESS = ("--escalate", "danger-full-access")


class Replay(AuditTest):
    def test_the_timeline_tells_the_story_in_order(self):
        session = self.new_session()
        self.approved(session, f"touch {self.outside}/a", *FULL_ACCESS)
        self.json("preset", "set", session, "read-only", "--by", "ops")
        rest = self.paddock("replay", session).stdout
        for words in ("workspace-write", "touch", f"create {self.outside}/a", "it is needed",
                      "allowed-once", "reviewer", "danger-full-access", "read-only", "ops",
                      "verified"):
            self.assertIn(words, rest)
            rest = rest[rest.index(words):]

    def test_a_long_command_is_marked_as_cut_and_is_whole_in_its_ask(self):
        session = self.new_session()
        self.approved(session, f"touch {self.outside}/a # {'x' * 200} the end", *FULL_ACCESS)
        text = self.paddock("replay", session).stdout
        self.assertEqual((text.count("x\u2026\n"), text.count("the end")), (2, 1))

    def test_at_shows_what_was_known_then(self):
        session = self.new_session()
        self.approved(session, f"touch {self.outside}/a", *FULL_ACCESS)
        self.json("preset", "set", session, "read-only")
        asked = next(event for event in self.export(session) if event["type"] == "approval/asked")
        then = self.json("replay", session, "--at", asked["seq"])
        self.assertEqual((then["session"]["preset"], then["session"]["head"]),
                         ("workspace-write", asked["hash"]))
        self.assertEqual([call["status"] for call in then["calls"]], ["failed", "pending"])
        self.assertIsNone(then["calls"][1]["approvals"][0]["outcome"])
        self.assert_error(self.json("replay", session, "--at", 999), "INVALID_ARGUMENTS", "999")

    def test_follow_shows_new_events_until_it_is_interrupted(self):
        session = self.new_session()
        process, terminal = self.on_terminal("replay", session, "--follow")
        terminal.wait_for("workspace-write")
        self.bash(session, "echo later")
        terminal.wait_for("echo later")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 0)

    def test_logged_text_cannot_drive_the_terminal_or_forge_a_line(self):
        session = self.new_session()
        self.bash(session, "true '\x1b[2J \u202e\nforged'", "--by", "\x1b]0;x\a")
        for command in (("replay", session), ("audit",), ("audit", "--csv")):
            text = self.paddock(*command).stdout
            self.assertIn("\\nforged", text)
            self.assertFalse({"\x1b", "\u202e", "\a"} & set(text), text)

    def test_reading_makes_no_state_directory(self):
        self.assertEqual(self.json("audit"), [])
        self.assertEqual(self.findings(), [])
        for command in ("replay", "export", "verify"):
            self.assert_error(self.json(command, "absent"), "NOT_FOUND", "absent")
        self.assertFalse(self.state.exists())

    def test_the_server_gives_the_same_answers(self):
        session = self.new_session("read-only", "--label", "team=a")
        self.bash(session, "touch a")
        server = self.serve()
        self.assertEqual(server.request("audit/replay", session=session),
                         self.json("replay", session))
        self.assertEqual(server.request("audit/calls", labels={"team": "a"}, since=0, denied=True),
                         self.json("audit"))
        head = server.request("audit/checkpoint")["head"]
        self.assertTrue(server.request("audit/verify", head=head)["ok"])
        self.assertEqual(server.request("session/delete", session=session)["deleted"], [session])
        self.assertRaises(ServerError, server.request, "audit/replay", session=session)


class Search(AuditTest):
    def found(self, *flags):
        return [call["summary"] for call in self.json("audit", *flags)]

    def test_a_search_of_no_session_is_not_taken_for_a_clean_record(self):
        for command in ("audit", "feed"):
            self.assertIn("the log is empty or missing", self.paddock(command).stderr)
        self.new_session("read-only", "--label", "team=a")
        for words in (["audit"], ["feed"], ["audit", "--label", "team=a"]):
            self.assertEqual(self.paddock(*words).stderr, "")
        done = self.paddock("audit", "--label", "team=b", "--json")
        self.assertEqual((done.returncode, done.stdout), (0, "[]\n"))
        self.assertIn("no session has the label team=b", done.stderr)

    def test_widened_means_able_to_write_outside_the_workspace(self):
        session = self.new_session("read-only")
        self.approved(session, "touch inside", "--escalate", "workspace-write")
        self.approved(session, f"touch {self.outside}/no", *FULL_ACCESS, answer=("reject",))
        self.assertEqual(self.found("--widened"), [])

        self.approved(session, f"touch {self.outside}/a", "--allow-write", self.outside)
        grant = self.json("grants", "add", session, "--path", self.outside, "--by", "ops")
        self.bash(session, "echo granted")
        self.json("grants", "revoke", session, grant["id"])
        self.bash(session, "echo revoked")
        self.json("preset", "set", session, "danger-full-access")
        self.bash(session, "echo unconfined")
        self.tool(session, "read_file", path="inside")
        self.assertEqual(self.found("--widened"),
                         [f"touch {self.outside}/a", "echo granted", "echo unconfined"])
        self.assertIn(f"allowed-once ({str(self.outside)[:20]}",
                      self.paddock("audit", "--widened").stdout)
        rows = csv.DictReader(io.StringIO(self.paddock("audit", "--widened", "--csv").stdout))
        self.assertIn(str(self.outside), next(rows)["asked"])
        authority = self.json("audit", "--widened")[1]["authority"]
        self.assertIn(("grant", "ops"), [(source["kind"], source["by"]) for source in authority])

    def test_filters_combine(self):
        first = self.new_session("workspace-write", "--label", "team=a")
        second = self.new_session("workspace-write", "--label", "team=b")
        outside = f"touch {self.outside}/a"
        self.approved(first, outside, *FULL_ACCESS, by="ops")
        self.bash(second, "mkdir -p src && touch src/b")
        self.tool(second, "read_file", path="src/b")
        self.assertEqual(self.found("--denied"), [outside])
        self.assertEqual(self.found("--approver", "ops"), [outside])
        self.assertEqual(self.found("--approver", "op"), [])
        self.assertEqual(self.found("--label", "team=b", "--denied"), [])
        # The call with full access may have touched anything.
        self.assertEqual(self.found("--path", "src/"),
                         [outside, "mkdir -p src && touch src/b", "src/b"])
        self.assertEqual(self.found("--path", "sr", "--label", "team=b"), [])
        self.assertEqual(self.found("--path", self.outside, "--denied"), [outside])
        time = self.json("audit")[2]["time"]
        self.assertEqual([len(self.found(flag, time)) for flag in ("--since", "--until")], [2, 2])
        self.assertEqual((len(self.found("--since", "1h")), self.found("--until", "1h")), (4, []))
        self.assert_error(self.json("audit", "--since", "01/02/2026"), "INVALID_ARGUMENTS", "30d")

    def test_one_call_under_a_wrong_clock_hides_no_other(self):
        session = self.new_session()
        self.bash(session, "echo now")
        self.forge(session, "tool/call", {"call_id": "early", "summary": "echo then"}, time=1000)
        self.assertEqual(self.found("--since", "1h"), ["echo now"])
        self.assertEqual(self.found("--until", "1h"), ["echo then"])

    def test_a_jobs_denial_belongs_to_the_call_that_started_it(self):
        session, server = self.new_session("read-only"), self.serve()
        job = server.request("tools/call", session=session, tool="bash",
                             arguments={"command": "touch a", "background": True})["job_id"]
        server.request("tools/call", session=session, tool="job_output",
                       arguments={"job_id": job, "wait_s": 30})
        self.assertIn("touch a", self.found("--denied"))

    def test_a_call_that_forks_copied_counts_once(self):
        session = self.new_session()
        self.bash(session, "echo shared")
        for name in ("one", "two"):
            self.json("session", "fork", session, "--id", name)
            self.bash(name, f"echo {name}")
        self.assertEqual(self.found(), ["echo shared", "echo one", "echo two"])
        self.assertEqual([call["inherited"] for call in self.json("replay", "one")["calls"]],
                         [True, False])
        self.json("session", "delete", session)
        self.assertEqual(self.found(), ["echo shared", "echo one", "echo two"])

    def pages(self, size, *flags):
        rows, after = [], ()
        while page := self.json("audit", "--limit", size, *after, *flags):
            self.assertLessEqual(len(page), size)
            rows, after = rows + page, ("--after", "{session}:{seq}".format(**page[-1]))
        return rows

    def test_pages_add_up_to_the_whole(self):
        session = self.new_session()
        for word in "abc":
            self.bash(session, f"echo {word}")
        for name in ("one", "two"):
            self.json("session", "fork", session, "--id", name)
            self.bash(name, f"echo {name}")
        for _ in range(2):  # The second time the forks' source is gone.
            self.assertEqual(len(self.json("audit")), 5)
            for size in (1, 2, 9):
                self.assertEqual(self.pages(size), self.json("audit"))
            self.json("session", "delete", session)

        self.assertEqual([row["summary"] for row in self.pages(3, "--session", "two")],
                         ["echo a", "echo b", "echo c", "echo two"])
        self.assertIn("--after one:", self.paddock("audit", "--limit", 1).stdout)
        self.assert_error(self.json("audit", "--session", session), "NOT_FOUND")
        self.assert_error(self.json("audit", "--after", f"{session}:1"), "NOT_FOUND", "after")
        for flags in (("--after", "one"), ("--after", "one:x"), ("--limit", 0)):
            self.assert_error(self.json("audit", *flags), "INVALID_ARGUMENTS")

    def test_a_failed_job_shows_in_the_table_and_the_csv(self):
        server, session = self.serve(), self.new_session()
        server.request("tools/call", session=session, tool="bash", stream=True,
                       arguments={"command": "sleep .1; exit 7", "background": True})
        server.notice("job/ended")

        self.assertIn("failed (job)", self.paddock("audit").stdout)
        rows = csv.DictReader(io.StringIO(self.paddock("audit", "--csv").stdout))
        self.assertEqual([row["job_status"] for row in rows], ["failed"])

    def test_an_imported_call_is_marked(self):
        session = self.new_session()
        self.bash(session, "true")
        self.load(as_lines(self.export(session)), "--id", "copy")
        self.assertEqual([call.get("imported") for call in self.json("audit")], [None, True])

    def test_csv_holds_no_formula(self):
        session = self.new_session()
        for command in ('=1+"2",3', " @x", "true;-2", "ls -l"):
            self.bash(session, command)
        rows = csv.DictReader(io.StringIO(self.paddock("audit", "--csv").stdout))
        self.assertEqual([row["summary"].replace(" @", "@") for row in rows],
                         ["'=1+\"2\",3", "'@x", "true;'-2", "ls -l"])
