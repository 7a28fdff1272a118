"""Restores: what they put back, and what they leave alone."""

import os
import random

from harness import PROGRAM, Server
from test_full_disk import on_disk_of
from undo_support import HAVOC, TREE, UndoTest, picture


class Restores(UndoTest):
    def test_every_kind_of_change_is_undone_and_redone(self):
        self.person(TREE)
        self.begin()
        before, start = self.picture(), self.turn()
        self.shell(HAVOC)
        after, end = self.picture(), self.now()

        planned = self.restore(dry_run=True)
        self.assertEqual((self.picture(), self.now()), (after, end))
        self.assertEqual(self.restore(), planned)
        self.assertEqual((list(planned), self.picture(), self.last["to"]),
                         (["restored"], before, start))
        self.assertEqual(self.restore(), {})
        self.assertEqual(self.restore(to=end), planned)
        self.assertEqual(self.picture(), after)
        self.assert_verifies()

    def test_closed_directories_need_no_privilege(self):
        self.person("mkdir -p locked/inner closed; echo 1 | tee locked/inner/f closed/f; "
                    "chmod -R a-w locked")
        self.addCleanup(self.person, "chmod -R u+rwx .")
        without = "-dac_override,-dac_read_search"
        plain = ["--bounding-set", without, "--inh-caps", without] if os.geteuid() == 0 else []
        self.server = Server(self.start(*plain, PROGRAM, "serve", program="setpriv", stderr=None))
        self.session = self.create(preset="danger-full-access")
        before = self.picture()
        self.shell("chmod -R u+w locked; mv locked moved; chmod -R a-w moved; chmod 0 closed")
        self.restore()
        self.assertEqual(self.picture(), before, self.last)

    def test_a_conflict_stops_everything_unless_it_is_skipped(self):
        self.begin()
        self.shell("echo 1 | tee mine later between gone")
        self.person("echo 2 >>between; rm gone")
        self.shell("echo 3 >>between")
        self.person("echo 2 >>later")
        before = self.picture()

        self.assertEqual(self.restore(), {"conflicts": ["between", "later"]})
        stopped = self.paddock("undo", self.session)
        self.assertEqual((stopped.returncode, self.picture()), (1, before))
        self.assertIn("--skip-conflicts", stopped.stdout)
        self.assertEqual(self.restore(skip_conflicts=True),
                         {"restored": ["mine"], "conflicts": ["between", "later"]})
        self.assertEqual([self.text("between"), self.text("later")], ["1\n2\n3\n", "1\n2\n"])

    def test_what_a_person_or_the_host_did_first_is_what_comes_back(self):
        self.begin()
        self.shell("true")
        self.person("echo mine >a")
        self.server.request("files/write", session=self.session, path="upload", data="YQ==")
        self.shell("echo theirs | tee a upload")
        self.restore()
        self.assertEqual([self.text("a"), self.text("upload")], ["mine\n", "a"])

    def test_a_directory_with_anothers_file_stays(self):
        self.person("echo 1 >was-file")
        self.begin()
        self.shell("rm was-file; mkdir -p was-file new/inner; touch new/inner/made")
        self.person("touch new/inner/mine was-file/mine")
        self.assertEqual(self.restore(skip_conflicts=True), {
            "restored": ["new/inner/made"], "conflicts": ["was-file"],
            "left": ["new", "new/inner"]})
        self.assertEqual(set(self.picture()), {"new", "new/inner", "new/inner/mine", "was-file",
                                               "was-file/mine"})

    def test_no_link_is_followed_out(self):
        self.person("mkdir d; echo 1 >d/removed; echo 1 >replaced")
        (self.outside / "target").write_text("outside\n")
        self.begin()
        self.shell(f"rm d/removed; echo 2 >d/added; ln -sf {self.outside}/target replaced")
        self.person(f"mv d/added {self.outside}; rmdir d; ln -s {self.outside} d")
        outside = picture(self.outside)

        self.assertEqual(self.restore(skip_conflicts=True),
                         {"restored": ["replaced"], "conflicts": ["d/removed"]})
        self.assertEqual((picture(self.outside), self.text("replaced")), (outside, "1\n"))

    def test_another_name_of_a_file_is_not_written_through(self):
        self.person("echo 1 >a")
        self.begin()
        self.shell("echo 2 >a; chmod 600 a")
        os.link(self.workspace / "a", self.outside / "copy")
        self.restore()
        self.assertEqual((self.text("a"), picture(self.outside)),
                         ("1\n", {"copy": ("-rw-------", b"2\n")}))

    def test_what_was_not_kept_is_neither_brought_back_nor_removed(self):
        self.configure("history.max_file_mb = 1")
        self.person("head -c 2M /dev/zero >big")
        self.begin()
        self.shell("mv big moved; mkdir node_modules; touch node_modules/x small")
        self.assertEqual(self.restore(),
                         {"restored": ["small"], "not_kept": ["big", "moved", "node_modules"]})
        self.assertEqual(set(self.picture()), {"moved", "node_modules", "node_modules/x"})

    def test_what_was_moved_out_of_historys_sight_is_not_removed(self):
        self.person("mkdir build src; echo only >build/app; echo 1 >src/a; sleep 0.02")
        self.begin()
        self.shell("echo 2 >src/a; mv build staged; sleep 0.02")
        self.shell("mv staged release; mv src lib; echo 3 >release/notes")
        self.assertEqual(self.restore(), {
            "restored": ["lib", "lib/a", "release/notes", "src", "src/a"],
            "not_kept": ["build", "release/app"], "left": ["release"]})
        self.assertEqual([self.text("release/app"), self.text("src/a")], ["only\n", "1\n"])

    @on_disk_of(40)
    def test_a_full_disk_fails_the_undo_until_there_is_room(self):
        self.configure("history.min_free_mb = 0")
        self.person("mkdir small; mount -t tmpfs -o size=1m small small")
        self.addCleanup(self.person, "umount -l small")
        self.person("seq 100000 >small/a; echo 1 >b")
        self.begin()
        before = self.picture()
        self.shell("rm small/a b")
        self.person("head -c 900k /dev/zero >small/fill")
        self.assertEqual(self.restore(), {"restored": ["b"], "failed": ["small/a"]})
        self.assertEqual(os.listdir(self.workspace / "small"), ["fill"])
        done = self.paddock("undo", self.session)
        self.assertEqual((done.returncode, "No space" in done.stdout), (1, True), done)
        self.person("rm small/fill")
        self.assertEqual((self.restore(), self.picture()), ({"restored": ["small/a"]}, before))

    def test_a_name_that_is_not_utf8_has_its_reason(self):
        self.begin()
        self.shell(r"mkfifo $'\xff' $'\xfe'")
        self.assertEqual(self.paddock("undo", self.session).stdout.count("it is a FIFO"), 2)
        self.restore()
        self.assertEqual(set(self.last["reasons"]), set(self.last["not_kept"]))

    def test_a_renamed_file_whose_content_is_damaged_stays(self):
        self.person("echo only >a")
        self.begin()
        self.shell("mv a b")
        (content,) = self.objects()
        content.chmod(0o600)
        content.write_bytes(b"damaged")
        self.assertEqual(self.restore(), {"not_kept": ["a", "b"]})
        self.assertEqual(self.text("b"), "only\n")

    def test_a_protected_path_needs_a_policy_that_may_change_it(self):
        self.configure('sandbox.protect = ["guarded", "planted"]')
        self.person("echo 1 >guarded")
        self.begin(preset="danger-full-access")
        self.shell("echo 2 | tee guarded planted")
        self.server.request("preset/set", session=self.session, preset="read-only")
        self.assertEqual(self.restore(skip_conflicts=True),
                         {"restored": ["planted"], "conflicts": ["guarded"]})
        self.assertEqual(self.text("guarded"), "2\n")
        self.server.request("preset/set", session=self.session, preset="danger-full-access")
        self.restore()
        self.assertEqual(self.text("guarded"), "1\n")

    def test_names_that_the_log_cannot_hold(self):
        self.configure('log.content = "metadata"')
        self.person(r"echo 1 >$'\xff\n'")
        before = self.picture()
        self.begin()
        self.shell("rm ./*; touch new")
        self.restore()
        self.assertEqual(self.picture(), before)

    def test_it_is_refused_beside_a_job_under_a_lock_and_without_history(self):
        self.begin()
        self.shell("touch a")
        job = self.shell("sleep 600", background=True)["job_id"]
        self.assert_error(self.json("undo", self.session), "CALL_CONFLICT", "still running")
        self.call("job_kill", job_id=job)
        self.server.request("session/lock", session=self.session)
        self.assert_refused("SESSION_LOCKED", "workspace/restore")
        self.assertEqual(self.restore(dry_run=True), {"restored": ["a"]})
        self.server.request("session/unlock", session=self.session)
        self.assert_refused("INVALID_ARGUMENTS", "workspace/restore", to=self.now() + 1)
        self.assert_refused("INVALID_ARGUMENTS", "workspace/restore",
                            session=self.create(history=False))
        self.assertEqual(list(self.picture()), ["a"])
        self.assertEqual(self.restore(), {"restored": ["a"]})

    def test_it_does_not_take_a_tenant_past_its_disk_limit(self):
        self.person("head -c 3M /dev/zero >a")
        self.begin(limits={"disk_mb": 5})
        self.shell("rm a")
        self.person("head -c 3M /dev/zero >b")
        self.assert_refused("DISK_LIMIT", "workspace/restore")
        self.person("rm b")
        self.assertEqual(self.restore(), {"restored": ["a"]})

    def test_a_change_that_is_logged_late_belongs_to_its_own_turn(self):
        self.begin()
        self.send("bash", command="touch early; touch $TMPDIR/x.reached; sleep 600")
        self.reached("x")
        self.server.process.kill()
        self.server.process.wait()
        self.server = self.serve()
        self.call("job_list")
        self.turn()
        self.shell("touch late")
        self.assertEqual(self.restore(), {"restored": ["late"]})
        self.assertEqual(self.restore(to=0), {"restored": ["early"]})

    def test_the_model_is_told_once_and_knows_no_longer_what_the_file_holds(self):
        def context(**params):
            return self.server.request("session/context", session=self.session, **params)["text"]

        self.person("echo original >notes.txt")
        self.begin()
        plain = context()
        self.call("read_file", path="notes.txt")
        self.call("write_file", path="notes.txt", content="changed\n")
        self.restore()

        told = context()
        self.assertRegex(told.removeprefix(plain), "restored.*notes.txt")
        self.assertEqual([context(), context(force=True)], [None, told])
        self.turn()
        self.assertEqual(context(force=True), plain)
        self.assertIn("original", self.call("write_file", path="notes.txt", content="x\n")["text"])

    def test_it_says_whether_gits_head_has_moved(self):
        git = "git -c user.name=n -c user.email=n@example.org"
        self.person(f"git init -q; echo 1 >a; git add a; {git} commit -qm one")
        self.begin()
        self.turn()
        self.shell("echo 2 >a; git add a; git status")
        self.restore()
        self.assertFalse(self.last["head_moved"])
        self.shell(f"echo 3 >a; {git} commit -qam two")
        repository = picture(self.workspace / ".git")
        self.assertEqual(self.restore(), {"restored": ["a"]})
        self.assertTrue(self.last["head_moved"])
        self.assertEqual(picture(self.workspace / ".git"), repository)


class Forks(UndoTest):
    def fork(self, directory, **params):
        return self.server.request("session/fork",
                                   **{"session": self.session, "workspace": directory, **params})

    def test_an_empty_workspace_gets_the_files_as_they_were(self):
        self.person(TREE)
        self.begin()
        first = self.picture()
        self.shell(HAVOC)
        second, at = self.picture(), self.now()
        self.shell("echo later >a; rm moved")
        self.person("echo mine >later; mkdir .git")
        third = self.picture()

        fork = self.fork(self.directory("then"), at=at)
        self.assertEqual((picture(self.root / "then"), fork["not_kept"]), (second, []))
        self.restore(session=fork["id"], to=0)
        self.assertEqual((picture(self.root / "then"), self.picture()), (first, third))

        self.assertEqual(self.fork(self.directory("now"))["not_kept"], [f"{self.root}/now/.git"])
        del third[".git"]
        self.assertEqual(picture(self.root / "now"), third)
        self.assert_verifies()

    def test_any_other_workspace_is_used_as_it_is(self):
        self.person("touch a")
        self.begin()
        (self.outside / "own").touch()
        plain = self.create(history=False)
        for fork in self.fork(self.outside), self.fork(self.directory("empty"), session=plain):
            self.assertNotIn("not_kept", fork)
            self.assertNotIn("a", self.shell("ls", fork["id"])["stdout"])
        self.assert_verifies()

    def test_a_childs_fork_stays_within_its_parent(self):
        self.person("echo 1 >a; mkdir branch")
        self.session = self.create(parent=self.begin(isolated=True))
        self.assert_refused("INVALID_ARGUMENTS", "session/fork", workspace=self.outside)
        self.assert_refused("ALREADY_EXISTS", "session/fork", workspace=self.workspace / "branch",
                            id=self.session)
        fork = self.fork(self.workspace / "branch")
        self.assertEqual(self.shell("ls -A; cat ../a || true", fork["id"])["stdout"], "a\n")
        self.assertEqual(picture(self.outside), {})
        self.assert_verifies()

    def test_an_isolated_tenants_fork_sees_only_its_own_workspace(self):
        self.person("echo 1 >a")
        self.begin(isolated=True)
        fork = self.fork(self.outside)
        seen = self.shell(f"cat a; cat {self.workspace}/a || true", fork["id"])
        self.assertEqual(seen["stdout"], "1\n")
        self.assert_verifies()

    def test_a_directory_that_was_half_filled_is_refused(self):
        self.begin()
        (self.outside / ".paddock-filling").touch()
        self.assert_refused("INVALID_ARGUMENTS", "session/fork", workspace=self.outside)


class AnyPoint(UndoTest):
    """Random work, with a person's between the calls, against pictures taken along the way."""

    NAMES = ["a", "b", "d", "d/a", "d/e", "d/e/f", "'s p'", "$'\\xff'"]

    def operation(self, dice):
        one, other, text = dice.choice(self.NAMES), dice.choice(self.NAMES), dice.randrange(1000)
        return dice.choice([
            f"echo {text} >{one}", f"echo {text} >>{one}", f"printf '\\0{text}' >{one}",
            f"rm -rf {one}", f"mkdir -p {one}", f"mv -T {one} {other}", f"ln -sT {other} {one}",
            f"ln -T {one} {other}", f"cp -aT {one} {other}", f"sed -i s/1/x/ {one}",
            f"chmod {dice.choice(['700', '755', '555'])} {one}", f"rm {one}; mkdir {one}",
            f"rm -r {one}; : >{one}"])

    def step(self, dice):
        path = dice.choice(self.NAMES[:6])
        tool, arguments = dice.choice([
            ("write_file", {"path": path, "content": f"{dice.random()}\n"}),
            ("patch", {"path": path, "old_string": "1", "new_string": "2", "replace_all": True}),
            ("apply_patch", {"patch": f"*** Begin Patch\n*** Delete File: {path}\n*** End Patch"}),
            *[("bash", {"command": "; ".join(self.operation(dice) for _ in range(4))})] * 5])
        result = self.call(tool, **arguments)
        self.assertIn(result["status"], ("ok", "failed"), result)

    def test_restoring_to_any_point_gives_the_models_tree(self):
        def owned_by(person):
            return {path: state for path, state in self.picture().items()
                    if path.startswith("own") == person}

        for seed in range(int(os.environ.get("PADDOCK_UNDO_SEEDS", "3"))):
            with self.subTest(seed=seed):
                dice = random.Random(seed)
                self.workspace = self.directory(f"seed-{seed}")
                self.begin()
                points, persons = {self.now(): {}}, {}
                for _ in range(30):
                    if dice.random() < 0.3:
                        name = f"own-{dice.randrange(3)}"
                        self.person(dice.choice([f"echo {seed} >>{name}", f"rm -f {name}"]))
                        persons = owned_by(True)
                    if dice.random() < 0.3:
                        to = dice.choice(list(points))
                        self.assertLessEqual(set(self.restore(to=to)), {"restored"}, self.last)
                        self.assertEqual(self.picture(), {**points[to], **persons})
                    else:
                        self.step(dice)
                    points[self.now()] = owned_by(False)
                for to in dice.sample(list(points), len(points)):
                    self.restore(to=to)
                    self.assertEqual(self.picture(), {**points[to], **persons}, self.last)
                self.assert_verifies()
