"""A session's changes, as its host and as an auditor read them."""

import copy
import shutil
import subprocess

from audit_support import AuditTest, as_lines, rechained
from undo_support import UndoTest, picture

SECRET = "DB_PASSWORD=hunter2hunter2"


class Diffs(UndoTest):
    def changes(self, **params):
        found = self.server.request("workspace/changes", session=self.session, **params)
        return dict(zip(self.relative(change["path"] for change in found["changes"]),
                        found["changes"]))

    def test_git_and_patch_make_the_same_tree_of_it(self):
        self.person(r"""seq 20 >long; printf 'a\r\nb' >crlf; touch empty
                        echo 1 | tee gone run 'a b'
                        echo 1 >becomes-link; ln -s long link; mkdir d; echo 2 >d/x""")
        for name in "git", "patch":
            shutil.copytree(self.workspace, self.root / name, symlinks=True)
        self.begin()
        self.shell(r"""sed -i 's/^2$/two/; $d' long; printf 'a\r\nc' >crlf; rm -r empty gone d
                       chmod +x run; echo 2 >>'a b'; ln -sf long becomes-link; ln -sf run link
                       mkdir n; echo é >n/$'"é\t'; touch n/empty""")
        patch = self.paddock("diff", self.session).stdout.encode()
        for command in ["git", "apply"], ["patch", "-sp1"]:
            subprocess.run(command, input=patch, cwd=self.root / command[0], check=True,
                           stderr=subprocess.DEVNULL, umask=0o022)
            self.assertEqual(picture(self.root / command[0]), self.picture(), command)

    def test_what_no_patch_holds_is_named(self):
        self.configure("history.max_file_mb = 6")
        self.begin()
        self.shell(r"printf '\0' >binary; yes | head -c 5M >large; yes | head -c 7M >huge")
        notes = {path: (change["diff"], change["note"].split()[0])
                 for path, change in self.changes().items()}
        self.assertEqual(notes, {"binary": ("", "binary,"), "large": ("", "too"),
                                 "huge": ("", "not")})
        self.assertEqual([line.split()[:2] for line in
                          self.paddock("diff", self.session).stdout.splitlines()],
                         [["#", "added"]] * 3)

    def test_it_is_the_net_change_of_a_range_and_only_the_sessions(self):
        self.begin()
        self.shell("echo 1 | tee a passing")
        middle = self.now()
        self.person("touch mine")
        self.shell("echo 2 >a; rm passing; touch b")
        self.assertEqual(list(self.changes()), ["a", "b"])
        self.assertEqual(list(self.changes(to=middle)), ["a", "passing"])
        self.assertEqual(list(self.changes(path="b")), ["b"])
        self.assertIn("-1\n+2\n", self.changes(**{"from": middle})["a"]["diff"])
        self.assert_refused("INVALID_ARGUMENTS", "workspace/changes", to=0, **{"from": middle})

    def test_a_path_outside_the_workspace_is_refused(self):
        self.begin()
        self.shell("touch a")
        self.assertEqual(list(self.changes(path=str(self.workspace))), ["a"])
        self.assert_refused("INVALID_ARGUMENTS", "workspace/changes", path="../a")

    def test_control_characters_reach_no_terminal_unasked(self):
        self.begin()
        self.shell(r"printf '\033[2Jtext\n' >$'\033[1mname'")
        self.env["NO_COLOR"] = "1"
        process, terminal = self.on_terminal("diff", self.session)
        process.wait()
        for shown in (terminal.screen, self.paddock("diff", self.session).stdout,
                      self.paddock("replay", self.session).stdout):
            self.assertIn(r"+\x1b[2Jtext", shown)
            self.assertNotIn("\x1b", shown)
        self.assertIn("+\x1b[2Jtext", self.paddock("diff", self.session, "--raw").stdout)
        self.assertNotIn("\x1b", self.paddock("undo", self.session).stdout)


class Audits(UndoTest, AuditTest):
    def views(self, session):
        return [self.paddock("replay", session, *flags).stdout
                for flags in ([], ["--json"], ["--html", "-"])]

    def test_a_replay_has_each_calls_diffs_masked_or_says_why_not(self):
        self.person(f"echo {SECRET} >.env; echo first >>.env")
        self.begin()
        self.shell("sed -i s/first/second/ .env")
        self.assertIn(SECRET, self.paddock("diff", self.session).stdout)
        for view in self.views(self.session):
            self.assertIn("+second", view)
            self.assertNotIn("hunter2", view)

        self.load(as_lines(self.export(self.session)), "--id", "copy")
        for view in self.views("copy"):
            self.assertIn("an imported session has no contents", view)
        shutil.rmtree(self.state / "history")
        for view in self.views(self.session):
            self.assertIn("no longer kept", view)

    def test_a_search_by_path_is_exact_where_history_looks(self):
        def found(path):
            return [call["call_id"] + "?" * call["uncertain"]
                    for call in self.json("audit", "--path", self.workspace / path)]

        self.person("mkdir d node_modules; touch d/deep untouched")
        self.begin()
        self.shell(": >>untouched; mv d e; touch node_modules/x", call_id="watched")
        self.server.request("preset/set", session=self.session, preset="danger-full-access")
        self.shell("touch made", call_id="unwatched")

        self.assertEqual([found(path) for path in ("untouched", "d/deep", "d/never", "made")],
                         [[], ["watched"], [], ["unwatched"]])
        self.assertEqual(found("node_modules/x"), ["watched", "unwatched?"])

    def test_verify_finds_a_content_that_is_damaged_or_missing(self):
        self.begin()
        self.shell("echo 1 >a")
        (content,) = self.objects()
        self.assertEqual(self.findings(), [])
        content.chmod(0o600)
        content.write_bytes(content.read_bytes().replace(b"1\n", b"2\n"))
        self.assertEqual([kind for _, _, kind in self.findings()], ["content"])
        content.unlink()
        self.assertEqual([kind for _, _, kind in self.findings()], ["content"])

    def test_verify_knows_the_rules_of_history(self):
        self.begin()
        self.shell("touch a")
        self.restore()
        self.shell("true")
        honest = self.export(self.session)
        changed, restore, restored, start, result = (
            next(event["seq"] for event in honest if event["type"] == kind) for kind in
            ("session/changed", "session/restore", "session/restored", "tool/start", "tool/result"))
        last_start = honest[-2]["seq"]
        nothing = {"type": "chat/message", "data": {}}
        lock = {"type": "session/locked", "data": {"by": "someone"}}
        unlock = {"type": "session/unlocked", "data": {"by": "someone"}}
        escape = {**honest[changed]["data"]["changes"][0], "path": "../a"}

        def edit(seq, **data):
            return {seq: {"data": {**honest[seq]["data"], **data}}}

        for number, (forgery, expected) in enumerate([
            ({}, []),
            (edit(changed, start_seq=start - 1), [(changed, "history")]),
            (edit(changed, call_id="another"), [(changed, "history")]),
            (edit(changed, owner="other"), [(changed, "history")]),
            (edit(changed, changes=[escape]), [(changed, "history")]),
            (edit(restore, to=restore), [(restore, "history")]),
            (edit(restored, start_seq=start), [(restored, "history")]),
            ({restored: nothing}, [(last_start, "history")]),
            ({result: nothing}, [(restore, "history")]),
            ({changed: lock, restore + 1: unlock}, [(restore, "locked")]),
            (edit(0, history=""),
             [(seq, "history") for seq in (changed, restore, restore + 1, restored)]),
        ]):
            events = copy.deepcopy(honest)
            for seq, fields in forgery.items():
                events[seq].update(fields)
            self.load(as_lines(rechained(events)), "--id", f"copy-{number}")
            self.assertEqual([found[1:] for found in self.findings(f"copy-{number}")], expected,
                             forgery)

    def test_verify_holds_a_childs_fork_to_its_parents_workspace(self):
        child = self.create(parent=self.begin())
        self.person("mkdir branch")
        fork = self.server.request("session/fork", session=child, workspace="branch")
        events = self.export(fork["id"])
        mark = next(event for event in events if event["type"] == "session/forked")
        for name, expected in ("branch", []), ("outside", [(mark["seq"], "inheritance")]):
            self.load(as_lines(rechained(events)), "--id", name)
            self.assertEqual([found[1:] for found in self.findings(name)], expected)
            mark["data"]["workspace"] = str(self.outside)
