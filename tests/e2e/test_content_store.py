"""What history keeps, what it leaves out, and when it lets go."""

import contextlib
import hashlib
import json
import os

from harness import PROGRAM, Server, wait_until
from recording_support import RecordingTest, held_until
from test_full_disk import on_disk_of

MB = 1 << 20


def noise(name, kilobytes):
    return f"head -c {kilobytes}K /dev/urandom >{name}"


class Omissions(RecordingTest):
    def reasons(self):
        return {change["path"]: [change[side].get("not_kept") for side in ("before", "after")]
                for change in self.logged()}

    def test_contents_are_compressed_and_out_of_a_commands_reach(self):
        self.person("yes | head -c 3M >a")
        self.begin()
        self.shell("rm a")
        self.assertLess(self.stored_bytes(), MB // 10)
        [kept] = self.objects()
        self.assert_ended(self.call("bash", command=f"cat {kept}"), "failed")
        self.assert_ended(self.call("read_file", path=str(kept)), "failed", "NOT_READABLE")

    def test_the_log_has_no_hash_that_a_guess_could_be_tried_against(self):
        self.person("echo PASSWORD=hunter2 >.env")
        self.begin()
        self.shell("rm .env")
        self.assertTrue(self.holds(self.logged()[0]["before"]))
        plain = hashlib.sha256(b"PASSWORD=hunter2\n").hexdigest()
        self.assertNotIn(plain[:16], json.dumps(self.events(self.session)))

    def test_a_large_file_and_a_fifo_are_named(self):
        self.configure("history.max_file_mb = 1")
        self.person(f"{noise('big', 1025)}; {noise('fits', 1024)}; mkfifo pipe")
        self.begin()
        result = self.shell("echo >>big; rm fits pipe")
        self.assertEqual(self.kinds(result),
                         {"big": "modified", "fits": "removed", "pipe": "removed"})
        self.assertEqual(self.relative(result["not_kept"]), ["big", "pipe"])
        self.assertIn("big (too-large)", result["text"])
        self.assertEqual(self.reasons(), {"big": ["too-large"] * 2, "fits": [None, None],
                                          "pipe": ["special", None]})

    def test_what_is_hidden_or_behind_a_link_is_never_read(self):
        self.configure('sandbox.hide = [".env", "keys"]')
        self.person("echo 1 >.env; mkdir real; echo 2 >real/key; ln -s real keys; echo 3 >seen;"
                    f"echo 4 >{self.outside}/a; ln -s {self.outside} out")
        self.begin(preset="danger-full-access")
        self.shell("echo 5 >>.env; rm seen out/a")
        self.assertEqual(self.reasons(), {".env": ["hidden"] * 2, "seen": [None, None]})
        self.assertEqual(len(self.objects()), 3)  # Of `seen`, and the targets of the two links.

    def test_excluded_directories_and_git_are_left_alone(self):
        self.person("mkdir -p .git node_modules/x sub/dist; echo 1 >node_modules/x/a")
        self.begin()
        result = self.shell("echo 2 | tee .git/HEAD node_modules/x/a; rm -r sub; touch build")
        self.assertEqual(self.kinds(result), {"sub": "removed", "build": "added"})
        self.assertEqual(self.relative(result["not_kept"]), ["node_modules", "sub/dist"])
        self.assertEqual(result["notes"], "")
        self.assertEqual(len(self.objects()), 1)

    def test_patterns_take_names_paths_and_directories(self):
        self.configure('history.exclude = ["*.o", "a/b/", "**/c/**"]')
        self.begin()
        self.shell("mkdir -p a/b a/c x/a/b; touch a/b/1 a/c/1 x/a/b/1 x/1.o x/c")
        self.assertEqual([path for path, why in self.reasons().items() if why[1]],
                         ["a/b", "a/c", "x/1.o"])

    def test_what_was_excluded_is_not_taken_for_absent(self):
        self.person("mkdir build; touch build/a")
        self.begin()
        self.shell("true")
        for toml in ("history.exclude = []", ""):
            self.configure(toml)
            self.assertEqual(self.kinds(self.bash(self.session, "true")), {})
        self.assertEqual([(c["before"], c["after"]["kind"]) for c in self.logged()
                          if c["path"] == "build/a"],
                         [({"kind": "unknown", "not_kept": "excluded"}, "file")])

    def test_a_tree_that_is_too_deep(self):
        self.begin()
        result = self.shell(f"mkdir -p {'d/' * 150}")
        self.assertEqual(self.relative(result["not_kept"]), ["/".join("d" * 101)])

    def test_what_cannot_be_read_is_not_taken_for_gone(self):
        self.person("mkdir d; echo 1 >d/a; echo 2 >closed; chmod 0 closed")
        self.addCleanup(self.person, "chmod 700 d")
        without = "-dac_override,-dac_read_search"
        plain = ["--bounding-set", without, "--inh-caps", without] if os.geteuid() == 0 else []
        self.server = Server(self.start(*plain, PROGRAM, "serve", program="setpriv", stderr=None))
        self.session = self.create(preset="danger-full-access")
        result = self.shell("chmod 0 d; rm -f closed")
        self.assertEqual(self.kinds(result), {"closed": "removed", "d": "modified"})
        self.assertEqual(self.reasons(),
                         {"closed": ["unreadable", None], "d": [None, "unreadable"]})

    def test_a_file_that_never_holds_still(self):
        self.person(noise("a", 4096))
        writer = self.start("-c", "while :; do echo >>a; done", program="bash")
        self.begin()
        wait_until(lambda: self.shell("true") and any(
            "unstable" in (c["before"].get("not_kept"), c["after"].get("not_kept"))
            for c in self.logged()))
        writer.kill()
        writer.wait()
        self.shell("rm a")
        self.assertTrue(self.holds(self.logged()[-1]["before"]))


class Budgets(RecordingTest):
    def turn(self, command):
        self.server.request("session/turn", session=self.session)
        return self.shell(command)

    def test_a_tree_past_the_budget(self):
        self.configure("history.max_mb = 1")
        self.person(";".join(noise(name, 400) for name in "abcd"))
        self.begin()
        result = self.shell("rm a b c d")
        self.assertEqual(self.kinds(result), dict.fromkeys("abcd", "removed"))
        self.assertEqual(self.relative(result["not_kept"]), ["c", "d"])
        self.assertEqual([self.holds(c["before"]) for c in self.logged()], [True] * 2 + [False] * 2)
        self.assertLess(self.stored_bytes(), MB)

    def test_the_oldest_turns_make_room(self):
        self.configure("history.max_mb = 1")
        self.begin()
        for _ in range(5):
            self.assertNotIn("not_kept", self.turn(noise("a", 300)))
            self.assertLess(self.stored_bytes(), MB)
        self.assertEqual([self.holds(c["after"]) for c in self.logged()], [False] * 2 + [True] * 3)
        self.assert_verifies()

    def test_only_so_many_turns_are_kept(self):
        self.configure("history.turns = 2")
        self.begin()
        for digit in range(5):
            self.turn(f"echo {digit} >a")
        self.assertEqual([self.holds(c["after"]) for c in self.logged()], [False] * 2 + [True] * 3)
        self.assert_verifies()

    def test_history_gives_way_to_the_tenants_own_files(self):
        self.begin(limits={"disk_mb": 4})
        self.turn(noise("a", 1024))
        self.turn("rm a")
        self.assertGreater(self.stored_bytes(), MB)
        self.turn(noise("$TMPDIR/b", 3500))
        self.assertLess(self.stored_bytes(), MB // 2)
        self.assert_verifies()

    @on_disk_of(40)
    def test_the_floor_of_free_space(self):
        self.configure("history.min_free_mb = 20")
        self.person(f"{noise('large', 25_000)}; {noise('small', 100)}")
        self.begin()
        self.assertEqual(self.relative(self.shell("rm large small")["not_kept"]), ["large"])
        self.assertLess(self.stored_bytes(), MB)

    @on_disk_of(40)
    def test_a_full_disk_leaves_the_call_running_and_is_owned_up_to(self):
        self.configure("history.min_free_mb = 0")
        self.person("echo 1 | tee a b >c")
        self.begin()
        self.shell("rm a")
        store = self.state / "history"
        self.server.finish()
        moved = store.rename(self.disk / "aside")
        store.mkdir()
        self.person(f"mount -t tmpfs -o size=1m history {store}; cp -a {moved}/. {store}")
        with contextlib.suppress(OSError), open(store / "fill", "wb", buffering=0) as file:
            while True:
                file.write(bytes(4096))
        self.server = self.serve()
        result = self.shell("rm b")
        self.assertFalse((self.workspace / "b").exists())
        self.assertEqual(self.relative(result["not_kept"]), ["."])
        self.assertEqual(self.logged()[-1]["before"], {"kind": "directory", "not_kept": "no-room"})
        (store / "fill").unlink()
        self.assertEqual(self.kinds(self.shell("rm c")), {"c": "removed"})
        self.assertTrue(self.holds(self.logged()[0]["before"]))


class Tenants(RecordingTest):
    def delete(self, session):
        self.server.request("session/delete", session=session)

    def test_chats_share_a_copy_and_tenants_do_not(self):
        self.person("echo 1 >a")
        tenant = self.begin()
        for _ in range(2):
            self.shell("true", self.create(parent=tenant))
        self.assertEqual(len(self.objects()), 1)
        self.shell("true", self.create())
        self.assertEqual([file.stat().st_nlink for file in self.objects()], [1, 1])

    def test_contents_go_with_their_session(self):
        self.person("echo shared >a")
        tenant = self.begin()
        first, second = self.create(parent=tenant), self.create(parent=tenant)
        self.shell("rm a", second)
        self.shell("echo private >b", first)
        self.shell("rm b", first)
        self.assertEqual(len(self.objects()), 2)
        self.delete(first)
        self.assertEqual([file.name for file in self.objects()],
                         [self.logged(second)[0]["before"]["digest"]])
        self.delete(tenant)
        self.assertEqual(list((self.state / "history").iterdir()), [])

    def test_a_fork_keeps_what_its_events_name(self):
        tenant = self.begin()
        for source in (self.create(parent=tenant), tenant):
            self.shell(f"echo {source} >a", source)
            self.shell("rm a", source)
            fork = self.server.request("session/fork", session=source)["id"]
            self.delete(source)
            self.assertTrue(self.holds(self.logged(fork)[-1]["before"]))
        self.assertEqual(len(self.objects()), 1)
        self.assert_verifies()

    def test_a_session_that_is_deleted_during_a_call_leaves_nothing(self):
        self.begin()
        request = self.send("bash", command=f"echo 1 >a; {held_until('c')}")
        self.reached("c")
        self.json("session", "delete", self.session)
        self.server.result(request)
        self.server.finish()
        self.assertEqual(list((self.state / "history").iterdir()), [])

    def test_a_cancel_does_not_wait_for_the_store_and_nor_does_another_tenant(self):
        self.begin()
        self.shell("true")
        [store] = (self.state / "history").iterdir()
        holder = self.start(store, "bash", "-c", "echo; exec cat", program="flock")
        holder.stdout.readline()
        requests = [self.send("bash", command="touch a") for _ in range(10)]
        requests.append(self.send("write_file", path="a", content=""))
        wait_until(lambda: len(self.server.request("session/get", session=self.session)["running"])
                   == len(requests))
        self.assertEqual(self.kinds(self.shell("touch b", self.create())), {"b": "added"})
        self.server.request("session/lock", session=self.session)
        for request in requests:
            self.assert_ended(self.server.result(request), "cancelled")
        self.assertFalse((self.workspace / "a").exists())
        holder.stdin.close()

    def test_a_damaged_snapshot_is_started_afresh(self):
        self.person("echo 1 | tee a >b")
        self.begin()
        self.shell("true")
        [seen] = self.state.glob("history/*/sessions/*/seen")
        os.truncate(seen, seen.stat().st_size - 1)
        self.assertEqual(self.kinds(self.shell("rm a")), {"a": "removed"})
        self.assertEqual(self.owners(), [("a", "session")])
