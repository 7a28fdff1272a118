"""The host's files, through the command line and through serve."""

import base64
import fcntl
import random

from harness import ProgramTest, ServerError

PIECE = 8 << 20


def encoded(data):
    return base64.b64encode(data).decode()


class Files(ProgramTest):
    def setUp(self):
        super().setUp()
        self.session = self.new_session("read-only")

    def files(self, verb, *words, **options):
        return self.paddock("files", verb, self.session, *words, **options)

    def get(self, *words):
        return self.files("get", *words).stdout.encode(errors="surrogateescape")

    def test_a_large_file_goes_in_and_out_in_pieces(self):
        data = random.Random(1).randbytes(PIECE + 5)
        self.assertEqual(self.files("put", "in/big", feed=data).returncode, 0)
        self.assertTrue((self.workspace / "in/big").read_bytes() == data)
        self.assertTrue(self.get("in/big") == data)
        self.assertEqual(self.get("in/big", "--offset", 3, "--length", 4), data[3:7])
        self.assert_error(self.json("files", "get", self.session, "in/big"), "LIMIT_REACHED")
        self.assertIn(f"append in/big in the workspace, 5 bytes at {PIECE}",
                      self.paddock("replay", self.session).stdout)
        with open(self.workspace / "in/big", "rb") as itself:
            self.start("files", "put", self.session, "in/big", "--append", stdin=itself).wait(60)
        self.assertEqual(self.json("files", "stat", self.session, "in/big")["size"], 2 * len(data))

    def test_a_put_that_fails_midway_says_what_it_left(self):
        self.session = self.new_session("workspace-write", "--limit", "disk_mb=10")
        failed = self.files("put", "big", feed=b"x" * 2 * PIECE)
        self.assertRegex(failed.stderr, f"big is incomplete.* {PIECE} bytes.*DISK_LIMIT")
        self.assertEqual((self.workspace / "big").stat().st_size, PIECE)
        failed = self.files("put", "more", feed=b"x" * PIECE)
        self.assertRegex(failed.stderr, "^paddock: there is no room")
        self.assertFalse((self.workspace / "more").exists())

    def test_names_and_content_stay_text_on_a_terminal(self):
        name = b"\xff\x1b[2J"
        self.files("put", name, feed=b"\x1b[2Jdone")
        self.assertIn(r"\xff\x1b[2J", self.files("ls").stdout)
        self.assertEqual(self.json("files", "ls", self.session)[0]["name"], "\ufffd\x1b[2J")
        _, terminal = self.on_terminal("files", "get", self.session, name)
        terminal.wait_for(r"\x1b[2Jdone")
        self.assertEqual(self.files("rm", name).returncode, 0)
        self.assertEqual(list(self.workspace.iterdir()), [])
        self.assertTrue(self.json("verify")["ok"])

    def test_the_configuration_in_a_workspace_is_not_replaced(self):
        self.session = self.new_session("read-only", "-w", self.root)
        self.assertIn("STATE_EXPOSED", self.files("put", self.config, feed=b"# new").stderr)
        self.assertEqual(self.config.read_text(), "")
        self.assertEqual(self.files("put", "other.toml").returncode, 0)

    def test_serve_keeps_the_order_of_pieces_and_calls(self):
        server = self.serve()
        for piece in (b"a", b"bc", b"def", b""):
            server.begin("files/write", session=self.session, path="f", data=encoded(piece),
                         append=True)
        seen = server.request("tools/call", session=self.session, tool="bash",
                              arguments={"command": "cat f"})
        self.assertEqual(seen["stdout"], "abcdef")
        self.assertEqual(server.request("files/read", session=self.session, path="f", offset=4),
                         {"data": encoded(b"ef"), "size": 6})
        mtime = (self.workspace / "f").stat().st_mtime_ns // 1_000_000
        self.assertEqual(server.request("files/list", session=self.session),
                         [{"name": "f", "kind": "file", "size": 6, "mtime": mtime}])
        for data in ("YQ", "YQ=\n", "Y=Q=", "====", "-_-_", " YWJj   "):
            with self.assertRaisesRegex(ServerError, "base64"):
                server.request("files/write", session=self.session, path="f", data=data)
        self.assertEqual((self.workspace / "f").read_text(), "abcdef")
        self.assertEqual(server.request("files/delete", session=self.session, path="f"), {})

    def test_writes_that_wait_hold_up_no_other_session_and_no_lock(self):
        stuck = [self.new_session() for _ in range(5)]
        server = self.serve()
        with open(self.state / "edits.lock", "w") as edits:
            fcntl.lockf(edits, fcntl.LOCK_EX)  # As an engine does while it edits a file.
            writes = [server.begin("files/write", session=s, path=s, data="") for s in stuck]
            for _ in range(2):  # Together more than other requests may hold.
                writes.append(server.begin("files/write", session=stuck[1], path=stuck[1],
                                           data=encoded(bytes(PIECE))))
            server.request("session/lock", session=stuck[0])
            server.request("session/get", session=self.session)
            self.assert_ended(server.request("tools/call", session=self.session, tool="bash",
                                             arguments={"command": "true"}), "ok")
        with self.assertRaisesRegex(ServerError, "SESSION_LOCKED"):
            server.result(writes[0])
        for write in writes[1:]:
            server.result(write)
        self.assertEqual({path.name for path in self.workspace.iterdir()}, set(stuck[1:]))


class Descendants(ProgramTest):
    def test_a_switch_governs_the_next_call_of_a_child(self):
        tenant = self.new_session()
        chat = self.new_session("workspace-write", "--parent", tenant)
        server = self.serve()
        server.begin("policy/set", session=tenant, mode="read-only", descendants=True)
        denied = server.request("tools/call", session=chat, tool="bash",
                                arguments={"command": "touch early"})
        self.assertTrue(denied["sandbox"]["denied"])
        self.json("preset", "set", tenant, "workspace-write", "--descendants")
        self.assert_ended(self.bash(chat, "touch late"), "ok")
        self.assertEqual([path.name for path in self.workspace.iterdir()], ["late"])
