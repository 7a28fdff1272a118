"""Web servers on the loopback, and what the tests of credentials share."""

from __future__ import annotations

import base64
import contextlib
import http.server
import os
import socket
import ssl
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from audit_support import AuditTest

VALUE = "real-Zq8vT3mK9pLw2x"


def basic(login: str) -> str:
    return "Basic " + base64.b64encode(login.encode()).decode()


def make_certificate(path: Path, names: str = "IP:127.0.0.1,DNS:api.test") -> Path:
    """A certificate that is its own root. The file has its key too."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-keyout", path, "-out", path,
                    "-subj", f"/CN={path.name}", "-addext", f"subjectAltName={names}"],
                   check=True, capture_output=True)
    return path


class Exchange(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: WebHost

    def serve(self) -> None:
        self.server.requests.append(self)
        self.server.heads.append(self.headers)
        self.server.answer(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_TRACE = do_CONNECT = serve

    def content(self) -> bytes:
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        pieces = []
        while size := int(self.rfile.readline(), 16):
            pieces.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(pieces)

    def begin(self, status: int = 200, **headers: Any) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def reply(self, body: bytes = b"hello", status: int = 200, **headers: Any) -> None:
        self.begin(status, Content_Length=len(body), **headers)
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunk(self, piece: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def tunnel_to(self, port: int) -> None:
        def copy(source: socket.socket, sink: socket.socket) -> None:
            with contextlib.suppress(OSError):
                while data := source.recv(65536):
                    sink.sendall(data)
                sink.shutdown(socket.SHUT_WR)

        with socket.create_connection(("127.0.0.1", port)) as far:
            self.begin()
            threading.Thread(target=copy, args=(self.connection, far), daemon=True).start()
            copy(far, self.connection)
        self.close_connection = True

    def log_message(self, *_: Any) -> None:
        pass


class WebHost(http.server.ThreadingHTTPServer):
    """Ends with `test`. With a `certificate` it speaks TLS."""

    def __init__(self, test: Any, certificate: Path | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.answer: Callable[[Exchange], object] = Exchange.reply
        self.requests: list[Exchange] = []  # One object serves a whole connection.
        self.heads: list[Any] = []
        self.name = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if certificate else 'http'}://{self.name}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True,
                                              do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)

    def header(self, name: str) -> list[str | None]:
        """Of each request so far."""
        return [head[name] for head in self.heads]

    def handle_error(self, *_: Any) -> None:
        pass


class CredentialTest(AuditTest):
    """`session` has TOKEN for `bound`, and may also reach `other`."""

    backend = "bwrap"

    def setUp(self) -> None:
        super().setUp()
        self.certificate = make_certificate(self.outside / "root.pem")
        self.env |= {"SSL_CERT_FILE": str(self.certificate), "THE_VALUE": VALUE}
        self.bound, self.other = WebHost(self, self.certificate), WebHost(self, self.certificate)
        self.set_up('[credentials.TOKEN]\nfrom_env = "THE_VALUE"')
        self.session = self.bound_session()
        tried = self.bash(self.session, "true")
        if tried["code"] == "SANDBOX_UNAVAILABLE":
            (self.fail if "CI" in os.environ else self.skipTest)(tried["text"])

    def set_up(self, more: str = "", network: str = "") -> None:
        self.configure(f'[sandbox]\nbackends = ["{self.backend}"]\n[network]\n{network}\n'
                       f'allow = ["{self.bound.name}", "{self.other.name}"]\n{more}')

    def bound_session(self, *flags: Any) -> str:
        session = self.new_session("workspace-write", *flags)
        self.json("policy", "set", session, "--network", "allowlist")
        self.json("credentials", "add", session, "TOKEN", "--host", self.bound.name)
        return session

    def bind(self, host: str) -> None:
        """Allows `host` too, and binds TOKEN to it alone."""
        self.json("grants", "add", self.session, "--host", host)
        self.json("credentials", "add", self.session, "TOKEN", "--host", host)

    def run_ok(self, command: str, session: str | None = None) -> dict[str, Any]:
        result = self.bash(session or self.session, command)
        self.assert_ended(result, "ok")
        return result

    def fetch(self, url: str | None = None, flags: str = "") -> str:
        return f'curl -sS -H "X-Key: $TOKEN" {flags} {url or self.bound.url}'

    def assert_nowhere(self, secret: str = VALUE) -> None:
        """It is in no file of the commands or the engine, and the log is sound."""
        files = [file for folder in (self.state, self.workspace, self.root / "user")
                 for file in folder.rglob("*") if file.is_file()]
        self.assertIn(self.state / "log.db", files)
        self.assertEqual([file for file in files if secret.encode() in file.read_bytes()], [])
        self.assertEqual(self.findings(), [])
