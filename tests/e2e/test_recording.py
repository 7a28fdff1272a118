"""What history says that a call changed, and whose it takes a change to be."""

import json
import os

from harness import wait_until
from recording_support import RecordingTest, held_until

TREE = "mkdir -p d/e empty; echo 1 >a; echo 2 >d/b; echo 3 >d/e/c; echo 4 >x; ln -s a link"


class Exactness:
    """What holds whether or not a witness watches."""

    settings = {}

    def setUp(self):
        super().setUp()
        self.person(TREE)
        self.begin(**self.settings)

    def test_contents_modes_links_and_directories(self):
        for command, expected in (
            ("sed -i s/1/one/ a; : >>x; touch d/b t; rm t", {"a": "modified"}),
            ("chmod +x x; chmod 700 empty", {"x": "modified", "empty": "modified"}),
            ("ln -sfn x link", {"link": "modified"}),
            ("rm x; mkdir x; echo 5 >x/y", {"x": "modified", "x/y": "added"}),
            ("rm -r x; ln -s /usr x", {"x": "modified", "x/y": "removed"}),
            ("rmdir empty", {"empty": "removed"}),
            ("mv d d.2", {**{f"d{name}": "removed" for name in ("", "/b", "/e", "/e/c")},
                          **{f"d.2{name}": "added" for name in ("", "/b", "/e", "/e/c")}}),
            ("ln a twin", {"twin": "added"}),
            ("echo more >>twin", {"a": "modified", "twin": "modified"}),
            ("cat a", {}),
        ):
            self.assertEqual(self.kinds(self.shell(command)), expected, command)
        last = {}
        for change in self.logged():
            self.assertEqual(change["owner"], "session")
            self.assertEqual(last.get(change["path"], change["before"]), change["before"])
            last[change["path"]] = change["after"]
            for state in (change["before"], change["after"]):
                self.assertTrue("digest" not in state or self.holds(state), change)
        self.assert_verifies()

    def test_a_change_that_leaves_size_and_time_alone(self):
        for digit in "789":
            command = f"touch -r a $TMPDIR/time; echo {digit} >a; touch -r $TMPDIR/time a"
            self.assertEqual(self.kinds(self.shell(command)), {"a": "modified"})

    def test_a_persons_change_between_calls_is_not_the_sessions(self):
        self.shell("echo 2 >a")
        self.person("echo mine >a; rm x")
        self.assertEqual(self.kinds(self.shell("echo more >>a")), {"a": "modified"})
        self.assertEqual(self.owners(),
                         [("a", "session"), ("a", "other"), ("x", "other"), ("a", "session")])

    def test_more_changes_than_a_witness_lists_or_an_event_holds(self):
        result = self.shell("mkdir many; cd many; touch $(seq 1500)")
        self.assertEqual(set(self.kinds(result).values()), {"added"})
        self.assertEqual(len(result["changes"]), 1501)
        self.assertEqual([owner for _, owner in self.owners()], ["session"] * 1501)

    def test_a_call_that_timed_out(self):
        result = self.call("bash", command="rm a; sleep 60", timeout_s=1)
        self.assert_ended(result, "timeout")
        self.assertEqual(self.kinds(result), {"a": "removed"})

    def test_a_call_that_was_cancelled(self):
        request = self.send("bash", command=f"rm a; {held_until('c')}")
        self.reached("c")
        self.server.request("tools/cancel", session=self.session)
        self.assert_ended(self.server.result(request), "cancelled")
        self.assertEqual(wait_until(self.owners), [("a", "session")])

    def crash_during(self, command):
        self.send("bash", call_id="c", command=command)
        self.reached("c")
        self.server.process.kill()
        self.server.process.wait()
        [journal] = self.state.glob("history/*/sessions/*/runs/*")
        wait_until(lambda: journal.read_bytes().endswith(b"\0E\0"))
        clock = self.outside / "clock"
        wait_until(lambda: clock.touch() or clock.stat().st_mtime_ns > journal.stat().st_mtime_ns)
        self.server = self.serve()

    def test_a_call_whose_engine_died(self):
        command = f"echo 5 >a; echo 5 >x; rm d/b; {held_until('c')}"
        self.crash_during(command)
        self.person("echo mine >>x")
        result = self.call("bash", call_id="c", command=command)
        self.assert_ended(result, "interrupted")
        self.assertEqual(self.kinds(result), {"a": "modified", "d/b": "removed", "x": "modified?"})
        self.assert_verifies()

    def test_the_next_call_logs_what_an_orphan_changed(self):
        self.crash_during(f"rm a; {held_until('c')}")
        self.assertEqual(self.kinds(self.shell("true")), {})
        ends = [event["data"] for event in self.events(self.session)
                if event["type"] == "tool/result"]
        self.assertEqual([ends[0]["status"], self.kinds(ends[0])],
                         ["interrupted", {"a": "removed"}])

    def test_the_file_tools(self):
        self.assertEqual(self.kinds(self.call("write_file", path="p/q/r", content="1")),
                         {"p": "added", "p/q": "added", "p/q/r": "added"})
        self.assertEqual(self.kinds(self.call("write_file", path="a", content="1\n")), {})
        patch = "*** Begin Patch\n*** Delete File: x\n*** Add File: y\n+1\n*** End Patch\n"
        self.assertEqual(self.kinds(self.call("apply_patch", patch=patch)),
                         {"x": "removed", "y": "added"})
        self.assertEqual(self.kinds(self.call("read_file", path="a")), {})


class Witnessed(Exactness):
    def test_a_persons_change_during_a_call_or_job_is_not_its_own(self):
        job = self.shell(f"echo 1 >log; {held_until('j')}; echo 2 >>log", background=True)
        self.reached("j")
        request = self.send("bash", command=f"touch $(seq 300); {held_until('c')}")
        self.reached("c")
        self.person("echo mine >a")
        self.release("c")
        self.assertEqual(set(self.kinds(self.server.result(request))), set(map(str, range(1, 301))))
        self.release("j")
        ended = self.server.notice("job/ended")
        self.assertEqual([ended["job_id"], self.kinds(ended)], [job["job_id"], {"log": "added"}])
        self.assertEqual(self.kinds(self.call("job_output", job_id=job["job_id"])),
                         {"log": "added"})
        self.assertEqual([one for one in self.owners() if one[1] != "session"], [("a", "other")])

    def during(self, before, script, after="true"):
        """The changes of a call in the middle of which a person runs `script`."""
        request = self.send("bash", command=f"{before}; {held_until('c')}; {after}")
        self.reached("c")
        self.person(f"sleep 0.02; {script}")  # Past the tick of the clock that stamps files.
        self.release("c")
        return self.kinds(self.server.result(request))

    def test_what_a_person_does_in_a_directory_that_was_moved_is_in_doubt(self):
        self.person("ln d/b twin")
        changes = self.during("echo 5 >d/own; mv d n", "echo mine >n/new",
                              "ln n/e/c again; rm twin; echo 6 >>n/own")
        self.assertEqual({path: kind for path, kind in changes.items() if "?" in kind},
                         {"n/new": "added?"})
        self.assertEqual([changes[path] for path in ("n/b", "n/e/c", "n/own")], ["added"] * 3)

    def test_a_file_that_a_person_changed_just_before_the_call_did_is_in_doubt(self):
        self.assertEqual(
            self.during("true", "echo mine | tee -a a x new", "echo 5 | tee -a a d/b new; rm x"),
            {"a": "modified?", "x": "removed?", "new": "added?", "d/b": "modified"})

    def test_two_calls_at_one_file_leave_no_doubt(self):
        request = self.send("bash", command=f"{held_until('c')}; echo 6 >>a")
        self.reached("c")
        self.shell("echo 5 >>a")
        self.release("c")
        self.assertEqual(self.kinds(self.server.result(request)), {"a": "modified"})

    def test_concurrent_calls_of_two_engines_each_get_their_own(self):
        request = self.send("bash", command=f"echo 5 >a; {held_until('c')}; rm x")
        self.reached("c")
        self.assertEqual(self.kinds(self.bash(self.session, "rm d/b")), {"d/b": "removed"})
        self.release("c")
        self.assertEqual(self.kinds(self.server.result(request)), {"a": "modified", "x": "removed"})

    def test_a_path_that_two_sessions_changed_at_once_is_in_doubt(self):
        for history in (True, False):
            name = f"c{history}"
            request = self.send("bash", command=f"echo 5 | tee -a a d/b; {held_until(name)}")
            self.reached(name)
            self.shell("echo 6 | tee -a a x", self.create(history=history))
            self.release(name)
            self.assertEqual(self.kinds(self.server.result(request)),
                             {"a": "modified?", "d/b": "modified"})


class UnderBwrap(Witnessed, RecordingTest):
    pass


class UnderLandlock(Witnessed, RecordingTest):
    backend = "landlock"

    def test_a_write_through_a_name_outside_the_workspace(self):
        self.person(f"ln a {self.shell('printf %s $TMPDIR')['stdout']}/twin")
        self.assertEqual(self.kinds(self.shell("echo 5 >$TMPDIR/twin")), {"a": "modified"})


class Isolated(Exactness, RecordingTest):
    settings = {"isolated": True}


class UnderFullAccess(Exactness, RecordingTest):
    preset = "danger-full-access"

    def test_a_job_owns_nothing_and_leaves_calls_in_doubt(self):
        self.shell(held_until("j"), background=True)
        self.reached("j")
        self.person("echo mine >a")
        self.assertEqual(self.kinds(self.shell("rm x")), {"x": "removed?"})
        self.assertEqual(self.kinds(self.call("write_file", path="y", content="")), {"y": "added"})
        self.assertEqual(self.owners(), [("a", "unknown"), ("x", "unknown"), ("y", "session")])

    def test_a_call_beside_another_sessions_is_in_doubt(self):
        for workspace, expected in ((self.outside, "added"), (self.workspace, "added?")):
            other = self.create(history=False, workspace=workspace)
            request = self.send("bash", command=f"touch {other}; {held_until(other)}")
            self.reached(other)
            self.shell("true", other)
            self.release(other)
            self.assertEqual(self.kinds(self.server.result(request)), {other: expected})

    def test_a_call_that_kills_its_launcher_is_in_doubt(self):
        self.assertEqual(self.kinds(self.call("bash", command="rm a; kill -9 $PPID")),
                         {"a": "removed?"})

    def test_the_workspace_itself_is_removed(self):
        self.assertEqual(self.kinds(self.shell("rm -r $PWD"))["."], "removed")
        self.assertTrue(self.holds(next(c for c in self.logged() if c["path"] == "a")["before"]))


class OtherHands(RecordingTest):
    def test_a_read_only_call_changes_nothing_and_keeps_nothing(self):
        self.person(TREE)
        self.begin(preset="read-only")
        self.assertEqual(self.kinds(self.call("bash", command="rm a")), {})
        self.assertFalse((self.state / "history").exists())

    def test_without_a_witness_a_lone_call_owns_what_changed(self):
        self.configure("sandbox.witness = false")
        self.begin()
        self.assertEqual(self.kinds(self.shell("touch a")), {"a": "added"})

    def test_a_hook(self):
        self.configure('[[hooks]]\nwhen = "after"\ncommand = "echo formatted >>a"')
        self.begin()
        self.shell("echo 1 >a")
        kinds = {event["seq"]: event["type"] for event in self.events(self.session)}
        self.assertEqual([(c["owner"], kinds[c["start_seq"]]) for c in self.logged()],
                         [("session", "tool/start"), ("session", "hook/start")])

    def test_a_host_tool(self):
        self.begin()
        self.server.request("tools/register", name="draw", description="Draws.",
                            input_schema={"type": "object"}, mutates=True)
        request = self.send("draw")
        invocation = self.server.next(lambda message: message.get("method") == "tool/invoke")
        self.person("echo 1 >picture")
        self.server.post({"id": invocation["id"], "result": {"text": "drawn"}})
        self.assertEqual(self.kinds(self.server.result(request)), {"picture": "added"})

    def test_the_hosts_files(self):
        self.begin()
        self.server.request("files/write", session=self.session, path="in/a", data="MQ==")
        self.server.request("files/delete", session=self.session, path="in/a")
        self.assertEqual(self.owners(), [("in", "host"), ("in/a", "host"), ("in/a", "host")])
        self.assertTrue(self.holds(self.logged()[-1]["before"]))

    def test_a_comparison_that_was_half_logged_is_finished_and_not_repeated(self):
        self.begin()
        self.shell("true")
        [own] = self.state.glob("history/*/sessions/*")
        os.link(own / "seen", self.outside / "earlier")
        self.shell("touch a")
        (own / "seen").rename(own / "next")
        (self.outside / "earlier").rename(own / "seen")
        self.shell("touch b")
        self.assertEqual(self.owners(), [("a", "session"), ("b", "session")])


class TheSetting(RecordingTest):
    def has_history(self, session):
        return self.server.request("session/get", session=session)["history"]

    def test_it_is_off_by_default_and_then_leaves_no_trace(self):
        result = self.bash(self.new_session(), "touch a")
        self.assert_ended(result, "ok")
        self.assertNotIn("changes", result)
        self.assertFalse((self.state / "history").exists())
        session = self.new_session("workspace-write", "--history")
        self.assertEqual(self.kinds(self.bash(session, "rm a")), {"a": "removed"})
        self.assertEqual(self.events(session)[0]["data"]["requires"], ["history"])

    def test_children_and_forks_follow_unless_told_otherwise(self):
        self.configure("history.enabled = true")
        self.server = self.serve()
        on = self.server.request("session/create")["id"]
        off = self.create(history=False)
        fork = self.server.request("session/fork", session=on)["id"]
        sessions = (on, fork, self.create(parent=on), self.create(parent=off, history=True),
                    off, self.create(parent=off), self.create(parent=on, history=False))
        self.assertEqual([self.has_history(one) for one in sessions], [True] * 4 + [False] * 3)
        self.shell("true", on)
        config = next(e["data"] for e in self.events(on) if e["type"] == "policy/config")
        self.assertIn("node_modules/", config["settings"]["history"]["exclude"])
        self.assert_verifies()

    def test_bad_settings_are_refused(self):
        for toml in ("turns = 0", 'exclude = ["/abs"]', "max_mb = -1", "size = 1"):
            self.configure(f"[history]\n{toml}")
            self.assert_error(self.json("session", "new"), "INVALID_CONFIG", "history")


class Names(RecordingTest):
    TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3

    def test_the_log_has_no_more_of_a_name_than_its_rules_allow(self):
        for toml, absent in (("", self.TOKEN), ('log.content = "metadata"', "plain")):
            self.configure(toml)
            self.person(f"touch plain {self.TOKEN} $'\\xff'")
            self.begin()
            self.assertEqual(set(self.kinds(self.shell("rm *"))), {"plain", self.TOKEN, "\ufffd"})
            self.assertNotIn(absent, json.dumps(self.events(self.session)))
            self.assertTrue(self.holds({"digest": self.logged()[0]["names"]}))
