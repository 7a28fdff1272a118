"""Real toolchains find their proxy, certificates, caches and temporary directory."""

import errno
import functools
import http.server
import os
import shutil
import subprocess
import threading
from pathlib import Path

from hardening import fail, forbid, installer
from harness import PATIENCE_S, PROGRAM, ProgramTest

JAVA = """class Probe { public static void main(String[] urls) throws Exception {
  System.out.println(java.io.File.createTempFile("probe", "").delete());
  for (String url : urls) new java.net.URL(url).openStream().transferTo(System.out);
} }"""
BIND = "import os, socket as s; s.socket(s.AF_UNIX).bind(os.environ['TMPDIR'] + '/' + 'x' * 45)"


class QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Toolchains:
    """What holds under each `backend`."""

    def setUp(self):
        super().setUp()
        self.configure("")
        if not (check := self.json("doctor")["checks"][0])["ok"]:
            (self.fail if "CI" in os.environ else self.skipTest)(check["detail"])
        self.home = Path(self.env["HOME"])

    def configure(self, toml):
        super().configure(f'[sandbox]\nbackends = ["{self.backend}"]\n{toml}')

    def need(self, program):
        if not shutil.which(program, path=self.env["PATH"]) and "CI" not in os.environ:
            self.skipTest(f"{program} is not installed")

    def unconfined(self, script):
        subprocess.run(["bash", "-ec", script], cwd=self.workspace, env=self.env, check=True,
                       capture_output=True, timeout=PATIENCE_S)

    def serve_outside(self):
        """Serves the directory outside the workspace, and returns the server's address."""
        handler = functools.partial(QuietFiles, directory=self.outside)
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"127.0.0.1:{server.server_port}"

    def output(self, session, command):
        result = self.bash(session, command)
        self.assert_ended(result, "ok")
        self.assertFalse(result["sandbox"]["denied"], result)
        return result["stdout"]

    def test_a_long_state_directory_leaves_room_for_sockets_and_no_link_behind(self):
        self.env["PADDOCK_HOME"] = str(self.root / ("s" * 120))
        session = self.new_session("read-only")

        tmpdir = self.output(session, f'python3 -c "{BIND}" && printf $TMPDIR')
        self.assertFalse(os.path.lexists(tmpdir))
        self.assert_ended(self.tool(session, "write_file", path=f"{tmpdir}/a", content="1"), "ok")
        self.assertEqual(self.output(session, f"cat {tmpdir}/a"), "1")
        self.assertEqual(self.output(session, "find $TMPDIR -name a"), f"{tmpdir}/a\n")
        self.assert_ended(self.tool(session, "bash", command="test -f a", workdir=tmpdir), "ok")
        self.assertIn("a", self.tool(session, "search_files", pattern="1", path=tmpdir)["text"])
        self.json("policy", "set", session, "--gate", "safe")
        self.output(session, f"rm -r {tmpdir}/a")
        self.assertFalse(os.path.lexists(tmpdir))

    def test_the_short_name_lasts_while_any_engine_uses_it_and_is_private(self):
        self.env["PADDOCK_HOME"] = str(self.root / ("s" * 120))
        session, server = self.new_session(), self.serve()
        server.request("tools/call", session=session, tool="bash",
                       arguments={"command": "sleep 600", "background": True})

        tmpdir = self.output(session, "echo 1 >$TMPDIR/a; printf $TMPDIR")
        self.assertEqual(Path(tmpdir, "a").read_text(), "1\n")
        self.assert_ended(self.bash(self.new_session(), f"cat {tmpdir}/a"), "failed")

        server.process.kill()
        server.process.wait()
        self.assertTrue(os.path.lexists(tmpdir))
        self.assertNotIn("error", self.json("session", "delete", session))
        self.assertFalse(os.path.lexists(tmpdir))

    def test_certificates_in_a_hidden_directory_are_readable_and_keys_are_not(self):
        store = self.directory("user/.aws")
        certificate = "-----BEGIN CERTIFICATE-----\n"
        (store / "ca").write_text(certificate)
        (store / "both").write_text(certificate + "-----BEGIN PRIVATE KEY-----\n")
        (store / "other").write_text(certificate)
        (self.workspace / "link").symlink_to(store / "other")
        self.env.update(AWS_CA_BUNDLE=str(store / "ca"), PIP_CERT=str(store / "both"),
                        CURL_CA_BUNDLE=str(self.workspace / "link"))
        session = self.new_session()

        self.assertEqual(self.output(session, "cat $AWS_CA_BUNDLE"), certificate)
        for variable in ("PIP_CERT", "CURL_CA_BUNDLE"):
            self.assert_ended(self.bash(session, f"cat ${variable}"), "failed")

    def test_java_finds_the_proxy_and_the_temporary_directory(self):
        self.need("java")
        (self.outside / "page").write_text("fetched")
        (self.workspace / "Probe.java").write_text(JAVA)
        address = self.serve_outside()
        self.configure(f'[network]\nallow = ["{address}"]')
        self.env["PADDOCK_HOME"] = str(self.root / "it's")
        session = self.new_session("read-only")
        self.json("policy", "set", session, "--network", "allowlist")

        self.assertEqual(self.output(session, f"java Probe.java http://{address}/page"),
                         "true\nfetched")
        self.assertEqual(self.bash(self.new_session(), "java Probe.java")["stderr"], "")

    def test_npm_installs_from_the_users_cache_and_writes_to_its_own(self):
        self.need("npm")
        (self.outside / "package.json").write_text('{"name": "tiny", "version": "1.0.0"}')
        address = self.serve_outside()
        (self.home / ".npmrc").write_text(
            f"registry=http://{address}/\naudit=false\nupdate-notifier=false\n")
        self.unconfined(f"(cd {self.outside}; npm pack); mkdir web; cd web\n"
                        "echo {} >package.json\n"
                        f"npm install http://{address}/tiny-1.0.0.tgz; rm -r node_modules")
        cached = sorted((self.home / ".npm").rglob("*"))

        self.output(self.new_session(), f"cd web && npm ci --offline && npm pack {self.outside}")
        self.assertTrue((self.workspace / "web/node_modules/tiny/package.json").exists())
        self.assertEqual(sorted((self.home / ".npm").rglob("*")), cached)

    def test_the_context_promises_protection_only_where_it_is_held(self):
        self.unconfined("git init")
        session = self.new_session()

        promised = ".git/hooks" in self.json("session", "context", session)["text"]
        self.bash(session, "touch .git/hooks/pre-commit")
        self.assertEqual(promised, not (self.workspace / ".git/hooks/pre-commit").exists())


class UnderBwrap(Toolchains, ProgramTest):
    backend = "bwrap"

    def test_a_worktree_is_hinted_its_config_alone_and_that_is_enough(self):
        self.unconfined("git init; git -c user.name=A -c user.email=a@b commit --allow-empty -m a\n"
                        "git worktree add ../linked")
        session = self.new_session("workspace-write", "-w", self.root / "linked")
        config = self.workspace / ".git/config"

        denied = self.bash(session, "git config core.pager cat")
        self.assertEqual(denied["retry"]["write_paths"], [str(config)])
        self.assertNotIn("pager", config.read_text())
        self.json("grants", "add", session, "--path", config)
        self.output(session, "git config core.pager cat")
        self.assertIn("pager", config.read_text())


class UnderLandlock(Toolchains, ProgramTest):
    backend = "landlock"

    def test_the_context_promises_no_network_that_the_machine_lacks(self):
        if self.paddock("-Ur", "test", "-w", "/proc/sys/user/max_net_namespaces",
                        program="unshare").returncode:
            (self.fail if "CI" in os.environ else self.skipTest)("cannot limit namespaces")
        no_listener = installer(forbid({"process_vm_readv"}, fail(errno.EPERM)))

        def context(session, limit=no_listener):
            # A user namespace that may make no more namespaces, as in a container.
            script = 'for kind in user net; do echo 0 >/proc/sys/user/max_${kind}_namespaces; done'
            return self.paddock("-Ur", "sh", "-ec", f'{script}; exec "$@"', "sh", PROGRAM,
                                "session", "context", session, program="unshare",
                                preexec_fn=limit).stdout

        session = self.new_session()
        self.assertIn("own loopback", context(session, limit=None))
        self.assertIn("No network socket can be opened", context(session))
        self.json("policy", "set", session, "--network", "allowlist")
        self.assertIn("cannot provide", context(session))
