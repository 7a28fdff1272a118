"""verify and checkpoint. Each forgery is well chained, and breaks one rule."""

import contextlib
import copy
import sqlite3

from audit_support import AuditTest, as_lines, rechained

FULL_ACCESS = ("--escalate", "danger-full-access")
HOUR_MS = 3_600_000
HOOK = '[[hooks]]\nwhen = "before"\ntools = ["bash"]\ncommand = "true"'


def last(events, kind):
    return next(event for event in reversed(events) if event["type"] == kind)


def without(events, *dropped):
    return [event for event in events if not any(event is other for other in dropped)]


def before(events, anchor, *added):
    at = next(index for index, event in enumerate(events) if event is anchor)
    return [*events[:at], *added, *events[at:]]


def made(kind, beside, **data):
    return {"type": kind, "time": beside["time"], "data": {"by": "someone", **data}}


class Forgeries(AuditTest):
    def setUp(self):
        super().setUp()
        self.session = self.new_session()
        self.copies = 0

    def assert_found(self, events, *expected):
        """`expected` are pairs of one of `events` and the kind of its finding."""
        self.copies += 1
        name = self.load(as_lines(rechained(events)), "--id", f"copy-{self.copies}")["id"]
        seq = {id(event): index for index, event in enumerate(events)}
        self.assertEqual(self.findings(name), [(name, seq[id(e)], kind) for e, kind in expected])

    def variants(self, session=None):
        """Fresh copies of the session's events, which have no finding as they are."""
        honest = self.export(session or self.session)
        self.assert_found(honest)
        while True:
            yield copy.deepcopy(honest)

    def test_a_move_is_of_an_idle_session_and_changes_only_its_place(self):
        self.bash(self.session, "true")
        self.json("session", "move", self.session, "b", "-w", self.outside)
        self.assert_ended(self.bash(self.session, "touch here"), "ok")
        self.assertTrue((self.outside / "here").exists())
        variants = self.variants()

        events = next(variants)
        self.assert_found(without(events, last(events, "session/moved")),
                          (last(events, "tool/start"), "policy"))

        events = next(variants)
        move = copy.deepcopy(last(events, "session/moved"))
        self.assert_found(before(events, last(events, "tool/result"), move), (move, "call-order"))

        for change, kind in ({"git_dir": "/etc"}, "policy"), ({"machine": ""}, "malformed"):
            events = next(variants)
            move = copy.deepcopy(last(events, "session/moved"))
            move["data"] |= change
            self.assert_found([*events, move], (move, kind))

    def test_nothing_runs_in_a_session_that_requires_an_unknown_feature(self):
        session = self.new_session("workspace-write", "--env", "A=b")
        self.assert_ended(self.bash(session, "touch before"), "ok")
        self.tamper("""UPDATE events SET data = replace(data, '"tenancy"', '"teleport"')""")

        refused = self.bash(session, "touch after")

        self.assertIn("teleport", str(refused))
        self.assertIn("UNSUPPORTED_VERSION", str(refused))
        self.assertEqual([path.name for path in self.workspace.iterdir()], ["before"])

    def test_a_start_follows_from_the_events_before_it(self):
        self.bash(self.session, "true")
        fresh = self.variants()
        for kind, change in (("sandbox/mode", {"mode": "read-only"}),
                             ("sandbox/network", {"network": "host"}),
                             ("approval/policy", {"policy": "never"}),
                             ("approval/gate", {"gate": "auto"}),
                             ("session/created", {"workspace": "/elsewhere"})):
            log = next(fresh)
            last(log, kind)["data"].update(change)
            self.assert_found(log, (last(log, "tool/start"), "policy"))

        log = next(fresh)
        last(log, "tool/start")["data"]["confinement"]["writable"].append("/etc")
        self.assert_found(log, (last(log, "tool/start"), "policy"))
        log = next(fresh)
        self.assert_found(without(log, last(log, "policy/config")),
                          (last(log, "tool/start"), "policy"))
        log = next(fresh)
        last(log, "sandbox/mode")["data"]["by"] = "someone else"
        self.assert_found(log, (last(log, "tool/start"), "authority"))
        log = next(fresh)
        last(log, "tool/result")["data"]["sandbox"]["mode"] = "danger-full-access"
        self.assert_found(log, (last(log, "tool/result"), "policy"))

    def test_a_call_is_prepared_before_it_starts(self):
        server = self.serve()
        for method in ("tools/prepare", "tools/call"):
            server.request(method, session=self.session, tool="job_list", call_id="c")
        log = next(self.variants())
        prepared = last(log, "tool/prepared")
        self.assert_found(before(without(log, prepared), last(log, "tool/result"), prepared),
                          (prepared, "call-order"))

    def test_a_tool_that_always_asks_needs_an_approval_of_its_own_arguments(self):
        server = self.serve()
        server.request("tools/register", name="mail", description="", input_schema={},
                       approval="always")
        call = {"session": self.session, "tool": "mail", "arguments": {"to": "a"}, "call_id": "c"}
        ask = server.request("tools/prepare", **call)["result"]["approval"]
        self.json("approvals", "allow", ask["id"])
        server.request("tools/prepare", **call)
        fresh = self.variants()
        log = next(fresh)
        last(log, "approval/asked")["data"]["arguments"]["to"] = "b"
        self.assert_found(log, (last(log, "approval/decided"), "answer"))
        log = next(fresh)
        self.assert_found(without(log, last(log, "approval/decided")),
                          (last(log, "tool/prepared"), "approval"))

        self.tool(self.session, "job_list")
        log = next(self.variants())
        last(log, "tool/call")["data"]["always_asks"] = True
        self.assert_found(log, (last(log, "tool/start"), "approval"))

    def test_each_event_has_what_its_type_calls_for(self):
        self.configure(HOOK)
        self.approved(self.session, f"touch {self.outside}/a", "--allow-write", self.outside,
                      answer=("allow", "--for-session"))
        fresh = self.variants()
        for kind, field in (("session/created", "workspace"), ("sandbox/network", "network"),
                            ("policy/config", "defaults"), ("tool/call", "call_id"),
                            ("hook/start", "confinement"), ("approval/asked", "request"),
                            ("approval/decided", "outcome"), ("tool/start", "policy"),
                            ("tool/result", "status"), ("sandbox/grant", "id")):
            with self.subTest(kind):
                log = next(fresh)
                event = last(log, kind)
                event["data"][field] = 7
                self.assert_found(log[:event["seq"] + 1], (event, "malformed"))

    def test_a_start_is_not_passed_for_being_like_an_earlier_one(self):
        self.bash(self.session, "true")
        self.bash(self.session, "true")
        log = next(self.variants())
        start = last(log, "tool/start")
        switch = made("sandbox/mode", start, mode="read-only")
        self.assert_found(before(log, start, switch), (start, "policy"))

    def test_input_goes_to_no_job_that_is_wider_than_its_call(self):
        server = self.serve()

        def call(tool, **arguments):
            return server.request("tools/call", session=self.session, tool=tool,
                                  arguments=arguments)

        wide = call("bash", command="cat", background=True, tty=True)["job_id"]
        server.request("preset/set", session=self.session, preset="read-only")
        narrow = call("bash", command="cat", background=True, tty=True)["job_id"]
        self.assert_ended(call("job_input", job_id=narrow, text="a", wait_s=0), "ok")
        server.finish()
        fresh = self.variants()
        for arguments in ({"job_id": wide, "text": "a"}, None):
            log = next(fresh)
            last(log, "tool/call")["data"]["arguments"] = arguments
            last(log, "tool/start")["data"]["job_id"] = wide
            self.assert_found(log, (last(log, "tool/start"), "policy"))

    def test_a_calls_events_come_once_and_in_order(self):
        self.bash(self.session, "true")
        log = next(self.variants())
        first, (call, start, result) = log[0], log[-3:]
        again = copy.deepcopy(log[-3:])
        self.assert_found(before(log, result, again[1]), (again[1], "call-order"))
        self.assert_found(log + again, *((event, "call-order") for event in again))
        self.assert_found(without(log, call, result), (start, "call-order"))
        self.assert_found(without(log, start), (result, "call-order"))
        cancel = made("tool/cancel", start, call_id=call["data"]["call_id"])
        self.assert_found(before(log, start, cancel), (start, "call-order"))
        self.assert_found(before(log, start, made("session/locked", start)), (start, "locked"))
        second = dict(first)
        self.assert_found([*log, second], (second, "header"))
        self.assert_found(log[1:3], (log[1], "header"))
        self.assert_found(without(log, result))  # As after a crash.

    def test_a_widening_spends_one_valid_approval_of_that_call(self):
        self.approved(self.session, f"touch {self.outside}/a", *FULL_ACCESS)
        fresh = self.variants()

        def scene():
            log = next(fresh)
            kinds = ("approval/asked", "approval/decided", "tool/start")
            return log, *(last(log, kind) for kind in kinds)

        log, asked, answer, start = scene()
        self.assert_found(without(log, answer), (start, "approval"))
        self.assert_found(without(log, asked, answer), (start, "approval"))
        for between in (made("sandbox/mode", start, mode="workspace-write"),
                        made("approval/voided", start, id=asked["data"]["id"])):
            self.assert_found(before(log, start, between), (start, "approval"))
        lock = (made("session/locked", start), made("session/unlocked", start))
        self.assert_found(before(log, start, *lock), (start, "approval"))
        reused = copy.deepcopy([last(log, "tool/call"), start])
        for event in reused:
            event["data"]["call_id"] = "another"
        self.assert_found(log + reused, (reused[1], "approval"))
        self.assert_found(without(log, start, log[-1]) + reused, (reused[1], "approval"))
        twice = copy.deepcopy(answer)
        self.assert_found(before(log, start, twice), (twice, "answer"))
        self.assert_found(without(log[:-2], asked), (answer, "answer"))
        switch = made("sandbox/network", answer, network="off")
        self.assert_found(before(log[:-2], answer, switch), (answer, "answer"))
        second = copy.deepcopy(asked)
        second["data"]["id"] = "another"
        self.assert_found(before(log[:-2], answer, second), (second, "call-order"))

        log, asked, answer, start = scene()
        answer["data"]["outcome"] = "rejected"
        self.assert_found(log, (start, "approval"))
        log, asked, answer, start = scene()
        start["time"] += 2 * HOUR_MS
        self.assert_found(log, (start, "approval"))
        log, asked, answer, start = scene()
        asked["data"]["request"] = {"network": "host"}
        self.assert_found(log, (start, "policy"))
        log, asked, answer, start = scene()
        start["data"]["approval_id"] = None
        self.assert_found(log, (start, "approval"))
        self.assert_found(without(log, asked, answer), (start, "policy"))

    def test_some_asks_cannot_be_allowed(self):
        self.approved(self.session, f"touch {self.outside}/a", *FULL_ACCESS)
        fresh = self.variants()
        for kind, change in (("approval/asked", {"arguments": {"command": "ls"}}),
                             ("approval/asked", {"expires_at": 1}),
                             ("approval/decided", {"outcome": "allowed-session"})):
            log = next(fresh)
            last(log, kind)["data"].update(change)
            self.assert_found(log[:-2], (last(log, "approval/decided"), "answer"))
        log = next(fresh)
        call = last(log, "tool/call")
        self.assert_found(before(log, call, made("approval/policy", call, policy="never")),
                          (last(log, "approval/decided"), "answer"),
                          (last(log, "tool/start"), "approval"))

    def test_a_grant_is_covered_by_its_answer(self):
        self.approved(self.session, f"touch {self.outside}/a", "--allow-write", self.outside,
                      answer=("allow", "--for-session"))
        self.bash(self.session, "true")
        fresh = self.variants()
        for kind, change in (("sandbox/grant", {"path": str(self.root)}),
                             ("approval/decided", {"outcome": "allowed-once"})):
            log = next(fresh)
            last(log, kind)["data"].update(change)
            grant = last(log, "sandbox/grant")
            self.assert_found(log[:grant["seq"] + 1], (grant, "grant"))
        log = next(fresh)
        start, grant = last(log, "tool/start"), last(log, "sandbox/grant")
        again = made("sandbox/grant", log[-1], id=grant["data"]["id"], path=str(self.outside))
        self.assert_found([*log, again], (again, "grant"))
        revoke = made("sandbox/revoke", start, id=grant["data"]["id"])
        self.assert_found(before(log, start, revoke), (start, "policy"))

    def test_a_checkpoint_lists_the_grants_in_force(self):
        server = self.serve()
        kept = server.request("grants/add", session=self.session, path=self.outside)
        for _ in range(12):
            grant = server.request("grants/add", session=self.session, host="example.org")
            server.request("grants/revoke", session=self.session, id=grant["id"])
        self.assertEqual(server.request("grants/list", session=self.session), [kept])
        log = next(self.variants())
        checkpoint = last(log, "sandbox/checkpoint")
        checkpoint["data"]["grants"].pop(0)
        self.assert_found(log, (checkpoint, "grant"))

    def test_the_host_keeps_to_the_files_that_it_may_use(self):
        self.paddock("files", "put", self.session, "upload")
        fresh = self.variants()
        for path in ("../outside/file", "/etc/passwd", ".git/config"):
            log = next(fresh)
            log[-1]["data"]["path"] = path
            self.assert_found(log, (log[-1], "policy"))
        log = next(fresh)
        locked = before(log, log[-1], made("session/locked", log[-1]))
        self.assert_found(locked, (log[-1], "locked"))
        log[-1]["data"]["op"] = "read"
        self.assert_found(locked)

    def test_the_gate_holds(self):
        gated = self.new_session("gated-ask")
        self.bash(gated, "ls")
        fresh = self.variants(gated)
        for judged, kind in (("workspace-mutating", "approval"), ("dangerous", "policy")):
            log = next(fresh)
            last(log, "tool/start")["data"]["gate"]["class"] = judged
            self.assert_found(log, (last(log, "tool/start"), kind))

    def test_a_gated_start_has_a_verdict_that_the_gate_could_give(self):
        self.json("policy", "set", self.session, "--gate", "auto")
        self.bash(self.session, "eval true")
        fresh = self.variants()
        log = next(fresh)
        last(log, "tool/start")["data"]["gate"] = None
        self.assert_found(log, (last(log, "tool/start"), "policy"))
        log = next(fresh)  # Under `safe` it would have lost its right to write.
        last(log, "approval/gate")["data"]["gate"] = "safe"
        last(log, "tool/start")["data"]["policy"]["gate"] = "safe"
        self.assert_found(log, (last(log, "tool/start"), "policy"))

    def test_a_hook_runs_under_the_sessions_policy(self):
        self.configure(HOOK)
        self.bash(self.session, "true")
        log = next(self.variants())
        hook = last(log, "hook/start")
        self.assert_found(before(log[:hook["seq"] + 1], hook, made("session/locked", hook)),
                          (hook, "locked"))
        last(log, "hook/start")["data"]["confinement"]["mode"] = "danger-full-access"
        self.assert_found(log, (last(log, "hook/start"), "policy"))

    def test_nothing_is_live_across_a_fork_mark(self):
        self.approved(self.session, f"touch {self.outside}/a", *FULL_ACCESS)
        start = last(self.export(self.session), "tool/start")
        self.json("session", "fork", self.session, "--id", "fork", "--at", start["seq"] - 1)
        self.assert_found([*next(self.variants("fork")), start], (start, "call-order"))

    def test_a_child_or_fork_is_no_wider_than_its_source(self):
        child = self.new_session("read-only", "--parent", self.session)
        fresh = self.variants(child)
        for kind, change in (("sandbox/mode", {"mode": "danger-full-access"}),
                             ("session/created", {"workspace": str(self.outside)})):
            log = next(fresh)
            last(log, kind)["data"].update(change)
            self.assert_found(log, (last(log, kind), "inheritance"))
        log = next(fresh)
        grant = made("sandbox/grant", log[-1], id="g", path="/etc", source="delegation")
        self.assert_found([*log, grant], (grant, "inheritance"))

        self.json("session", "fork", self.session, "--id", "fork")
        self.bash("fork", "true")
        log = next(self.variants("fork"))
        self.assert_found(without(log, last(log, "sandbox/mode")),
                          (last(log, "tool/start"), "inheritance"))

    def test_a_child_that_sheds_its_tenants_settings_is_found(self):
        self.json("session", "new", "--id", "acme", "--isolated", "--env", "A=1",
                  "--limit", "running_calls=2")
        child = self.json("session", "new", "--parent", "acme")["id"]
        fresh = self.variants(child)
        for change in ({"isolated": False}, {"env": {}}, {"limits": {"running_calls": 3}},
                       {"write": [str(self.outside)]}, {"bounds": ["/"]}):
            log = next(fresh)
            log[0]["data"].update(change)
            self.assert_found(log, (log[0], "inheritance"))


class HonestLogs(AuditTest):
    def test_a_busy_store_has_no_findings(self):
        self.configure('pin_defaults = false\n[[hooks]]\nwhen = "after"\ntools = ["bash"]\n'
                       'command = "true"\n'
                       '[[approval.rules]]\nhost = "example.org"\nanswer = "allow"')
        session, server = self.json("session", "new")["id"], self.serve()
        self.approved(session, f"touch {self.outside}/a", "--allow-write", self.outside,
                      answer=("allow", "--for-session"))
        self.approved(session, f"touch {self.root}/b", *FULL_ACCESS, answer=("reject",))
        self.tool(session, "write_file", path="f", content="x")
        self.tool(session, "no_such_tool")
        self.json("call", "-s", session, "bash", "{broken")
        job = server.request("tools/call", session=session, tool="bash",
                             arguments={"command": "sleep 300", "background": True})["job_id"]
        self.configure('pin_defaults = false\ndefault_preset = "read-only"')
        child = self.json("session", "new", "--parent", session)["id"]
        self.json("session", "fork", session, "--id", "fork", "--at", 3)
        for name in (session, child, "fork"):
            self.bash(name, "touch c")
        self.json("preset", "set", child, "gated-ask")
        waiting = self.bash(child, "touch d", "--on-ask", "defer")
        self.json("approvals", "allow", waiting["approval"]["id"])
        self.assert_ended(self.bash(child, "touch d", "--call-id", waiting["call_id"]), "ok")
        self.bash(child, "touch e", "--on-ask", "defer")
        server.request("tools/call", session=session, tool="job_output", arguments={"job_id": job})
        server.process.kill()
        self.json("lock", session)
        self.bash(child, "true")
        self.json("unlock", session)
        self.json("preset", "set", session, "gated-safe")
        for command in ("ls", "touch f", "eval ls"):
            self.bash(session, command)
        self.assertEqual(self.findings(), [])


class Storage(AuditTest):
    ITS_EVENTS = "session = (SELECT id FROM sessions WHERE name = 's')"

    def setUp(self):
        super().setUp()
        self.bash(self.new_session("read-only", "--id", "s"), "true")
        self.count = len(self.export("s"))
        self.assertEqual(self.json("verify", "s")["events"], self.count)

    def test_an_edit_is_found_where_it_is(self):
        self.tamper(f"UPDATE events SET time = 1 WHERE seq = 1 AND {self.ITS_EVENTS}")
        self.assertEqual(self.findings(), [("s", 1, "hash")])
        done = self.paddock("verify")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"s +1 +hash")
        self.assertEqual(self.json("replay", "s")["findings"][0]["seq"], 1)

    def test_data_that_is_no_json_is_a_finding(self):
        for data in ("'{'", "'[]'", "CAST(x'7b22ff223a317d' AS TEXT)", """'{"b":1,"a":1}'""",
                     "printf('%.*c', 100000, '[')"):
            self.tamper(f"UPDATE events SET data = {data} WHERE seq = 2 AND {self.ITS_EVENTS}")
            self.assertIn(("s", 2, "malformed"), self.findings())
            self.assertEqual(len(self.json("audit")), 1)
            self.assertRegex(self.paddock("replay", "s").stdout,
                             r"(?s)#2 +\S+ +malformed.*\nfailed: ")
            replay = self.json("replay", "s")
            self.assertEqual((replay["session"]["policy"]["mode"], len(replay["calls"])), (None, 1))
            self.assertIn("malformed", self.paddock("replay", "s", "--html", "-").stdout)

    def test_a_removed_event_is_a_gap(self):
        self.tamper(f"DELETE FROM events WHERE seq = 1 AND {self.ITS_EVENTS}")
        self.assertEqual(self.findings(), [("s", 1, "gap")])

    def test_a_removed_session_is_missed(self):
        self.tamper("UPDATE sessions SET name = 't' WHERE name = 's'")
        self.assertEqual(self.findings(),
                         [("t", 0, "unrecorded-session"), ("s", None, "missing-session")])
        self.assertEqual(self.findings("s"), [("s", None, "missing-session")])

    def test_a_cut_tail_shows_against_any_checkpoint(self):
        head = self.json("checkpoint")["head"]
        self.tamper(f"DELETE FROM events WHERE seq = {self.count - 1} AND {self.ITS_EVENTS}")
        self.assertEqual(self.findings("--head", head),
                         [("s", self.count - 1, "rewritten-session")])
        self.json("session", "turn", "s")
        self.json("checkpoint")
        self.assertEqual(self.findings(), [("s", self.count - 1, "rewritten-session")])

    def checkpointed(self):
        """Makes a checkpoint, and returns the sessions that it records."""
        self.json("checkpoint")
        with contextlib.closing(sqlite3.connect(self.state / "log.db")) as log:
            return [session for (session,) in log.execute(
                "SELECT value ->> 'session' FROM json_each((SELECT data FROM audit_events "
                "WHERE session = '$store' ORDER BY seq DESC LIMIT 1), '$.heads')")]

    def test_a_checkpoint_records_what_changed_and_vouches_for_the_rest(self):
        other = self.new_session()
        self.assertEqual(self.checkpointed(), ["s"])
        self.assertEqual(self.checkpointed(), [])
        self.json("session", "turn", other)
        self.assertEqual(self.checkpointed(), [other])
        head = self.json("checkpoint")["head"]
        self.tamper(f"DELETE FROM events WHERE seq = {self.count - 1} AND {self.ITS_EVENTS}")
        self.assertEqual(self.findings("--head", head),
                         [("s", self.count - 1, "rewritten-session")])

    def test_a_checkpoint_builds_on_one_with_no_position_or_a_wrong_one(self):
        other = self.new_session()
        for more in ({}, {"position": 10**9}):
            self.json("session", "turn", other)
            session = self.json("session", "show", "s")
            heads = [{"session": "s", "events": session["events"], "head": session["head"]}]
            self.forge("$store", "store/checkpoint", {"heads": heads, **more})
            self.assertEqual(self.checkpointed(), [other])

    def test_an_import_cannot_be_brought_to_life(self):
        self.load(as_lines(self.export("s")), "--id", "copy")
        self.tamper("UPDATE sessions SET state = 'open' WHERE name = 'copy'")
        self.assertEqual(self.findings(), [("copy", 0, "unrecorded-session")])

    def test_an_import_cannot_grow(self):
        self.load(as_lines(self.export("s")), "--id", "copy")
        self.forge("copy", "turn/start", {"by": "someone"})
        self.assertEqual(self.findings(), [("copy", self.count, "rewritten-session")])

    def test_an_id_is_not_taken_again_without_a_deletion(self):
        session = self.json("session", "show", "s")
        record = {"session": "s", "events": session["events"], "head": session["head"]}
        self.forge("$store", "store/created", record)
        self.assertEqual(self.findings(), [("s", None, "missing-session")])

    def test_a_start_under_the_lock_of_an_ancestor_or_the_store_is_found(self):
        child = self.new_session("read-only", "--parent", "s")
        self.bash(child, "true")
        start = last(self.export(child), "tool/start")
        for chain, prefix in (("s", "session"), ("$store", "store")):
            self.forge(chain, f"{prefix}/locked", {}, time=start["time"] - 1)
            self.assertEqual(self.findings(child), [(child, start["seq"], "locked")])
            self.forge(chain, f"{prefix}/unlocked", {}, time=start["time"] - 1)
            self.assertEqual(self.findings(), [])

    def test_a_backup_is_sound_but_lacks_a_later_head(self):
        earlier = self.json("checkpoint")["head"]
        backup = self.directory("backup")
        with contextlib.closing(sqlite3.connect(self.state / "log.db")) as log:
            log.execute("VACUUM INTO ?", [str(backup / "log.db")])
        later = self.json("checkpoint")["head"]
        self.assertEqual(self.findings("--head", later.upper()), [])
        self.assertEqual(self.findings("--home", backup, "--head", earlier), [])
        self.assertEqual(self.findings("--home", backup, "--head", later),
                         [("$store", None, "unknown-head")])

    def test_an_index_that_hides_a_switch_is_found(self):
        self.tamper()
        log = self.state / "log.db"
        content = log.read_bytes()
        # In the table the type is followed by the data, and in the index by a seq.
        log.write_bytes(content.replace(b"sandbox/mode\x02", b"sandbox/modf\x02"))
        self.assertEqual({kind for _, _, kind in self.findings()}, {"storage"})
