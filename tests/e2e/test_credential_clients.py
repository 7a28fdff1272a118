"""Real programs authenticate with a placeholder, under each backend."""

import base64
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from harness import PROGRAM
from web_hosts import VALUE, CredentialTest, basic

INSTALL_SDKS = Path(__file__).resolve().parents[2] / "tools/clients/install-sdks"
BEARER = f"Bearer {VALUE}"


class Clients(CredentialTest):
    def require(self, authorization, answer):
        def guarded(exchange):
            if exchange.headers["Authorization"] == authorization:
                return answer(exchange)
            exchange.content()
            exchange.reply(b"", 401, WWW_Authenticate='Basic realm="test"')

        self.bound.answer = guarded

    def run_and_search(self, command, session=None):
        result = self.run_ok(f"set -e; {command}; env >environment", session)
        self.assertEqual([(each["host"], each["credential"]) for each in result["connections"]],
                         [(self.bound.name, "TOKEN")])
        self.assertIn("TOKEN=paddock_placeholder_", (self.workspace / "environment").read_text())
        self.assert_nowhere()
        return result["stdout"]

    def test_curl_wget_and_a_strict_verifier(self):
        self.require(BEARER, lambda exchange: exchange.reply())
        (self.workspace / "strict.py").write_text(f"""
import os, ssl, urllib.request as web
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
headers = {{"Authorization": "Bearer " + os.environ["TOKEN"]}}
print(web.urlopen(web.Request("{self.bound.url}", None, headers), context=context).read().decode())
""")
        header = '--header "Authorization: Bearer $TOKEN"'
        printed = self.run_and_search(f"curl -fsS {header} {self.bound.url}; "
                                      f"wget -qO- {header} {self.bound.url}; python3 strict.py")
        self.assertEqual(printed, "hellohellohello\n")

    def test_in_an_isolated_session(self):
        self.run_and_search(self.fetch(), self.bound_session("--isolated"))
        self.assertEqual(self.bound.header("X-Key"), [VALUE])

    def test_git_clones_and_pushes(self):
        remote = self.outside / "app.git"
        subprocess.run(["git", "init", "-q", "--bare", remote], check=True)

        def backend(exchange):
            path, _, query = exchange.path.partition("?")
            sent = {name: exchange.headers.get(name.removeprefix("HTTP_").replace("_", "-"), "")
                    for name in ("CONTENT_TYPE", "HTTP_CONTENT_ENCODING", "HTTP_GIT_PROTOCOL")}
            env = {"GIT_PROJECT_ROOT": self.outside, "GIT_HTTP_EXPORT_ALL": "", "REMOTE_USER": "me",
                   "PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": exchange.command}
            head, _, body = subprocess.run(
                ["git", "http-backend"], env=self.env | env | sent, input=exchange.content(),
                capture_output=True).stdout.partition(b"\r\n\r\n")
            exchange.reply(body, **dict(line.split(": ") for line in head.decode().split("\r\n")))

        self.require(basic(f"me:{VALUE}"), backend)
        url = f"https://me:$TOKEN@{self.bound.name}/app.git"
        # More than git's buffer, so that the push comes in chunks.
        self.run_ok(f"git clone -q {url} one && cd one && head -c 3000000 /dev/urandom >big && "
                    "git add big && git -c user.name=a -c user.email=a@b commit -qm big")
        self.run_and_search(f"git -C one push -q origin HEAD; git clone -q {url} two; "
                            "cmp one/big two/big")
        self.assertIn("chunked", self.bound.header("Transfer-Encoding"))

    def test_pip(self):
        wheel, name = io.BytesIO(), "tiny-1-py3-none-any.whl"
        with zipfile.ZipFile(wheel, "w") as files:
            files.writestr("tiny.py", "")
            files.writestr("tiny-1.dist-info/METADATA",
                           "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
            files.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            files.writestr("tiny-1.dist-info/RECORD", "")
        self.require(basic(f"me:{VALUE}"), lambda exchange: exchange.reply(
            wheel.getvalue() if name in exchange.path else f'<a href="/{name}">a</a>'.encode(),
            Content_Type="text/html"))

        self.run_and_search(
            f"PIP_CONFIG_FILE=/dev/null {sys.executable} -m pip install -q --target site "
            f"--disable-pip-version-check -i https://me:$TOKEN@{self.bound.name}/simple tiny")
        self.assertTrue((self.workspace / "site/tiny.py").exists())

    def test_npm_and_nodes_fetch(self):
        sdks = subprocess.run([INSTALL_SDKS, "node"], stdout=subprocess.PIPE, text=True)
        if sdks.returncode != 0:
            (self.fail if "CI" in os.environ else self.skipTest)("there is no Node 22")
        self.env["PATH"] = f"{sdks.stdout.strip()}/node/bin:{self.env['PATH']}"
        archive, manifest = io.BytesIO(), {"name": "tiny", "version": "1.0.0"}
        with tarfile.open(fileobj=archive, mode="w:gz") as files:
            entry = tarfile.TarInfo("package/package.json")
            entry.size = len(json.dumps(manifest))
            files.addfile(entry, io.BytesIO(json.dumps(manifest).encode()))
        digest = base64.b64encode(hashlib.sha512(archive.getvalue()).digest()).decode()
        dist = {"tarball": f"{self.bound.url}/tiny.tgz", "integrity": f"sha512-{digest}"}
        index = {"name": "tiny", "dist-tags": {"latest": "1.0.0"},
                 "versions": {"1.0.0": manifest | {"dist": dist}}}
        self.require(BEARER, lambda exchange: exchange.reply(
            archive.getvalue() if exchange.path == "/tiny.tgz" else json.dumps(index).encode()))
        (self.workspace / "package.json").write_text("{}")
        (self.workspace / ".npmrc").write_text(
            f"registry={self.bound.url}/\n//{self.bound.name}/:_authToken=${{TOKEN}}\n")
        (self.workspace / "get.mjs").write_text(
            "const headers = { Authorization: `Bearer ${process.env.TOKEN}` };"
            f"console.log((await (await fetch('{self.bound.url}', {{ headers }})).json()).name);")

        printed = self.run_and_search(
            "npm install --silent --no-audit --fetch-retries 0 tiny; node get.mjs")
        self.assertEqual(printed, "tiny\n")
        self.assertTrue((self.workspace / "node_modules/tiny/package.json").exists())


class UnderLandlock(Clients):
    backend = "landlock"

    def test_without_namespaces(self):
        result = self.paddock(
            "--unshare-user", "--disable-userns", "--uid", "1000", "--gid", "1000", "--dev-bind",
            "/", "/", PROGRAM, "--json", "run", "-s", self.session, "-c", self.fetch(),
            program="bwrap")
        self.assertIn("shared-ports", json.loads(result.stdout)["sandbox"]["gaps"])
        self.assertEqual(self.bound.header("X-Key"), [VALUE])

    def test_a_file_that_it_cannot_hide_stops_the_call(self):
        for folder, code in (self.workspace, "SANDBOX_UNAVAILABLE"), (self.outside, None):
            (folder / "value").write_text(VALUE)
            self.set_up(f'[credentials.TOKEN]\nfrom_file = "{folder}/value"')
            result = self.bash(self.session, f"{self.fetch()}; cat {folder}/value >copy")
            self.assertEqual(result["code"], code, result)
        self.assertEqual(self.bound.header("X-Key"), [VALUE])
        self.assertEqual((self.workspace / "copy").read_text(), "")
