"""export and import."""

import gzip
import json
import os
import subprocess

from audit_support import AuditTest, as_lines, rechained, zstd
from harness import wait_until


class Exports(AuditTest):
    def setUp(self):
        super().setUp()
        self.session = self.new_session()
        self.bash(self.session, "printf 'caf\\303\\251 \\342\\200\\250 \\001'")
        self.original = self.export(self.session)
        self.exported = self.paddock("export", self.session).stdout.encode()
        self.first_home = self.env["PADDOCK_HOME"]
        self.env["PADDOCK_HOME"] = str(self.root / "second")

    def assert_refused(self, content, *mentions):
        self.assert_error(self.load(content), "CORRUPT_LOG", *mentions)
        self.assertEqual(self.json("session", "list"), [])

    def test_an_import_keeps_the_id_and_every_event(self):
        session = self.load(as_lines(self.original))
        self.assertEqual((session["id"], session["locked"]), (self.session, True))
        self.assertEqual(self.export(self.session), self.original)
        self.assertEqual(self.json("export", self.session), self.original)
        self.assertEqual(self.findings(), [])

    def test_an_import_runs_and_changes_nothing(self):
        self.load(as_lines(self.original))
        self.assert_ended(self.bash(self.session, "touch made"), "refused", "SESSION_LOCKED")
        self.assertFalse((self.workspace / "made").exists())
        self.assert_error(self.json("session", "fork", self.session), "SESSION_LOCKED")
        self.assertEqual(self.export(self.session), self.original)

    def test_a_taken_id_needs_another(self):
        self.load(as_lines(self.original))
        self.assert_error(self.load(as_lines(self.original)), "ALREADY_EXISTS", "--id")
        self.assert_error(self.load(as_lines(self.original), "--id", "../x"), "INVALID_ARGUMENTS")
        self.assertEqual(self.load(as_lines(self.original), "--id", "copy")["id"], "copy")
        self.assertEqual(self.findings(), [])

    def test_a_fork_keeps_its_own_id(self):
        self.json("session", "fork", self.session, "--id", "branch", "--home", self.first_home)
        lines = self.paddock("export", "branch", "--home", self.first_home).stdout
        self.assertEqual(self.json("import", "-", feed=lines.encode())["id"], "branch")

    def test_long_work_shows_progress_on_a_terminal(self):
        process, terminal = self.on_terminal("import", "-", stdin=subprocess.PIPE)
        feed = process.stdin.fileno()
        wait_until(lambda: os.write(feed, b"\n") and "Importing" in terminal.screen)
        process.communicate(as_lines(self.original))
        self.assertEqual(process.returncode, 0)
        self.assertRegex(terminal.screen, r"Importing.*\r +\r.*Session")

    def test_the_spelling_of_a_file_makes_no_difference(self):
        def backwards(value):
            if not isinstance(value, dict):
                return value
            return {key: backwards(value[key]) for key in reversed(value)}

        clean = as_lines(self.original)
        spellings = {
            "exported": self.exported,
            "mark": b"\xef\xbb\xbf" + clean,
            "crlf": clean.replace(b"\n", b"\r\n"),
            "blank": b"\n \n" + clean.replace(b"\n", b"\n\t\n\n"),
            "unended": clean.rstrip(),
            "reordered": as_lines([backwards(event) for event in self.original]),
            "frames": zstd(clean[:100]) + zstd(clean[100:]),
        }
        for name, content in spellings.items():
            self.load(content, "--id", name)
            self.assertEqual(self.export(name), self.original, name)

    def test_a_fault_names_its_line_and_imports_nothing(self):
        lines = as_lines(self.original).splitlines(keepends=True)
        edited = dict(self.original[2], time=1)
        faults = [b"{\n", b"[]\n", b'{"seq": 2}\n', b'{"\xff": 1}\n', b'{"a":' * 100_000 + b"\n",
                  lines[3], as_lines([edited]), as_lines([dict(edited, time=2 ** 63)]),
                  as_lines([dict(edited, data=[])]), b'{"seq": 2, ' + lines[2][1:]]
        for fault in faults:
            self.assert_refused(b"".join([b"\n", *lines[:2], fault, *lines[3:]]), "line 4")
        self.assert_refused(b"".join(lines)[:-9], f"line {len(lines)}")

    def test_no_byte_of_an_exported_line_can_change_unnoticed(self):
        first, second, rest = self.exported.split(b"\n", 2)
        for at in range(len(second)):
            other = b"2" if second[at:at + 1] == b"1" else b"1"
            changed = second[:at] + other + second[at + 1:]
            content = b"\n".join([first, changed, rest])
            self.assert_error(self.load(content), "CORRUPT_LOG", "line 2")

    def test_what_is_no_log_is_named(self):
        clean = as_lines(self.original)
        self.assert_refused(b"\n", "no events")
        self.assert_refused(clean.decode().encode("utf-16"), "UTF-16")
        self.assert_refused(json.dumps(self.original).encode(), "not a list", "jq")
        self.assert_refused(json.dumps(self.original[0], indent=2).encode(), "indented", "jq")
        self.assert_refused(clean.replace(b"\n", b"\r"), "bare CR")
        self.assert_refused(gzip.compress(clean), "gzip")
        self.assert_refused(zstd(clean) + zstd(b"\n")[:6], "frame")
        self.assert_refused(zstd(b"x" * (65 << 20)), "line 1", "64 MiB")
        self.assert_error(self.json("import", self.root / "absent"), "NOT_FOUND", "absent")

    def test_a_late_fault_leaves_no_text_behind(self):
        filler = [{"time": 1, "type": "chat/message", "data": {"text": "stray-words"}}] * 5000
        self.assert_refused(as_lines(rechained(self.original + filler)) + b"oops\n")
        for path in (self.root / "second").glob("log.db*"):
            self.assertNotIn(b"stray-words", path.read_bytes())

    def test_nonsense_that_is_well_chained_is_imported_and_then_found(self):
        mode = next(event for event in self.original if event["type"] == "sandbox/mode")
        mode["data"]["mode"] = ["what"]
        self.assertEqual(self.load(as_lines(rechained(self.original)))["id"], self.session)
        self.assertIn((self.session, mode["seq"], "malformed"), self.findings())
        self.assertEqual(len(self.json("replay", self.session)["calls"]), 1)
        self.assertEqual(len(self.json("audit")), 1)
        self.assertEqual(self.paddock("replay", self.session).returncode, 0)
