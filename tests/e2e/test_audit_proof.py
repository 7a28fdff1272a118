"""Signed exports and checkpoints, and `verify --file`."""

import json
import os
import re
import subprocess
from pathlib import Path

from audit_support import AuditTest, as_lines, rechained, zstd

MANUAL = Path(__file__).parent / "../../docs/verify.md"


class Proof(AuditTest):
    def setUp(self):
        super().setUp()
        self.key, self.public = self.new_key("key")
        self.session = self.new_session("read-only", "--history")
        self.approved(self.session, "echo é >f", "--escalate", "workspace-write")
        self.signed = self.paddock("export", self.session, "--sign", self.key).stdout.encode()
        *self.rows, self.signature = map(json.loads, self.signed.splitlines())

    def openssl(self, *words):
        subprocess.run(["openssl", *words], check=True, capture_output=True)

    def new_key(self, name, algorithm="ed25519"):
        key, public = self.root / f"{name}.pem", self.root / f"{name}.public"
        self.openssl("genpkey", "-algorithm", algorithm, "-out", key)
        self.openssl("pkey", "-in", key, "-pubout", "-out", public)
        return key, public

    def kinds(self, content, *flags):
        return {kind for _, _, kind in self.findings("--file", self.file(content), *flags)}

    def test_a_whole_export_proves_itself_with_no_state(self):
        self.assertEqual(self.rows, self.export(self.session))
        self.assertIn("session/changed", [row["type"] for row in self.rows])
        self.env["PADDOCK_HOME"] = self.env["PADDOCK_CONFIG"] = str(self.root / "none")

        for content in (self.signed, zstd(self.signed), as_lines([*self.rows, self.signature])):
            self.assertEqual(self.json("verify", "--file", "-", "--key", self.public, feed=content),
                             {"ok": True, "signed": True, "events": len(self.rows), "findings": [],
                              "omitted": 0})
        unchecked = self.paddock("verify", "--file", self.file(self.signed))
        self.assertEqual((unchecked.returncode, "signed" in unchecked.stdout), (0, False))
        self.assertIn("without --key", unchecked.stderr)
        self.assertFalse((self.root / "none").exists())

    def test_any_change_fails(self):
        rows, signature = self.rows, self.signature
        longer = rechained([*rows, {"time": 1, "type": "note", "data": {}}])
        retimed = rechained([*rows[:-1], dict(rows[-1], time=1)])
        for name, changed, kind in (
                ("unsigned", rows, "signature"),
                ("cut", [*rows[:-1], signature], "signature"),
                ("only the signature", [signature], "malformed"),
                ("extended", [*longer, signature], "signature"),
                ("extended after it", [*rows, signature, longer[-1]], "malformed"),
                ("reordered", [rows[0], rows[2], rows[1], *rows[3:], signature], "gap"),
                ("edited", [dict(rows[0], time=1), *rows[1:], signature], "hash"),
                ("annotated", [dict(rows[0], by="x"), *rows[1:], signature], "malformed"),
                ("rewritten", [*retimed, dict(signature, head=retimed[-1]["hash"])], "signature"),
                ("no base64", [*rows, dict(signature, signature="!")], "signature"),
                ("empty", [], "malformed")):
            with self.subTest(name):
                self.assertIn(kind, self.kinds(as_lines(changed), "--key", self.public))
        self.assertEqual(self.kinds(self.signed, "--key", self.new_key("other")[1]), {"signature"})

    def test_the_meaning_is_checked_too(self):
        unapproved = rechained([row for row in self.rows if row["type"] != "approval/decided"])

        self.assertEqual(self.kinds(as_lines(self.rows)), set())
        self.assertIn("approval", self.kinds(as_lines(unapproved)))
        self.assertEqual(self.findings("--file", self.root / "input")[0][0], self.session)

    def test_an_export_against_the_stores_checkpoint(self):
        older = self.paddock("checkpoint").stdout
        self.paddock("lock", self.session)
        whole, newer = as_lines(self.export(self.session)), self.paddock("checkpoint").stdout
        unknown = as_lines(self.export(self.new_session()))

        for content, head in ((whole, older), (whole, newer), (self.signed, older)):
            self.assertEqual(self.kinds(content, "--head", head), set())
        self.assertEqual(self.kinds(self.signed, "--head", newer), {"rewritten-session"})
        self.assertEqual(self.kinds(unknown, "--head", newer), {"unrecorded-session"})
        self.env["PADDOCK_HOME"] = str(self.root / "none")
        self.assertEqual(self.kinds(whole, "--head", self.rows[-1]["hash"]), set())
        self.assertEqual(self.kinds(whole, "--head", newer), {"unknown-head"})
        self.assertFalse((self.root / "none").exists())

    def test_a_signed_checkpoint(self):
        line = self.paddock("checkpoint", "--sign", self.key).stdout
        server = self.serve()
        made = server.request("audit/checkpoint", sign=self.key)

        self.assertTrue(self.json("verify", "--head", line, "--key", self.public)["signed"])
        self.assertTrue(
            server.request("audit/verify", head=json.dumps(made), key=self.public)["ok"])
        self.assertTrue(
            server.request("audit/verify", file=self.file(self.signed), key=self.public)["signed"])
        self.assertEqual(self.findings("--head", line), [])
        moved = json.dumps(dict(json.loads(line), head=made["head"]))
        for head, key in ((moved, self.public), (line, self.new_key("other")[1])):
            self.assertEqual(self.findings("--head", head, "--key", key),
                             [("$store", None, "signature")])
        for flags in ((), ("--head", made["head"])):
            self.assert_error(self.json("verify", *flags, "--key", self.public),
                              "INVALID_ARGUMENTS", "no signature")

    def test_a_signed_export_imports_unless_it_is_cut(self):
        self.assert_error(self.load(as_lines([*self.rows[:-1], self.signature]), "--id", "cut"),
                          "CORRUPT_LOG", "signature")
        self.assertEqual(self.load(self.signed, "--id", "copy")["id"], "copy")
        self.assertEqual(self.export("copy"), self.rows)

    def test_a_broken_chain_is_not_signed(self):
        self.tamper("UPDATE events SET time = 1 WHERE position = 2")

        done = self.paddock("export", self.session, "--sign", self.key)
        self.assertEqual((done.returncode, '"signature"' in done.stdout), (1, False))

    def test_a_wrong_key_is_named_and_nothing_is_asked(self):
        locked = self.root / "locked"
        self.openssl("pkey", "-in", self.key, "-aes256", "-passout", "pass:word", "-out", locked)
        other, other_public = self.new_key("ed448", "ed448")
        before = self.json("verify")["events"]

        for key, mention in ((locked, "encrypted"), (other, "not an Ed25519"), (self.config, "PEM"),
                             (self.public, "is a public key"), (self.root, "cannot read")):
            for command in (("export", self.session), ("checkpoint",)):
                self.assert_error(self.json(*command, "--sign", key), "INVALID_ARGUMENTS", mention)
        for key, mention in ((self.key, "is a private key"), (other_public, "not an Ed25519")):
            self.assert_error(self.json("verify", "--file", self.file(self.signed), "--key", key),
                              "INVALID_ARGUMENTS", mention)
        self.assert_error(self.json("checkpoint", "--sign", self.root / "none"), "NOT_FOUND")
        self.assertEqual(self.json("verify")["events"], before)
        process, terminal = self.on_terminal("checkpoint", "--sign", locked)
        self.assertEqual(process.wait(), 1)
        self.assertNotIn("pass phrase", terminal.screen)

    def test_the_manuals_check_with_openssl_alone(self):
        script = re.search(r"### With openssl alone.*?```sh\n(.*?)```", MANUAL.read_text(), re.S)[1]

        def passes(content, public=self.public):
            (self.outside / "demo.jsonl").write_bytes(content)
            (self.outside / "public.pem").write_bytes(public.read_bytes())
            return subprocess.run(["sh", "-c", script], cwd=self.outside, capture_output=True,
                                  env={"PATH": os.environ["PATH"]}).returncode == 0

        lines = self.signed.splitlines(keepends=True)
        self.assertTrue(passes(self.signed))
        self.assertFalse(passes(self.signed, self.new_key("other")[1]))
        self.assertFalse(passes(self.signed.replace(b"reviewer", b"somebody")))
        for kept in (lines[:-1], lines[:-2] + lines[-1:], lines[1:], lines + lines[-2:-1]):
            self.assertFalse(passes(b"".join(kept)))
