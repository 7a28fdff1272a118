"""What the proxy does on a connection to a bound host, and behind a company's proxy."""

import gzip
import hashlib
import threading

from harness import PATIENCE_S, wait_until
from web_hosts import VALUE, CredentialTest, WebHost, basic, make_certificate

STARS = "*" * len(VALUE)
# Usage: HOST SNI BYTES. Sends them through a tunnel, and prints all that comes back.
RAW = """
import os, socket, ssl, sys
host, name, sent = sys.argv[1:]
proxy = socket.create_connection(("127.0.0.1", int(os.environ["https_proxy"].rsplit(":")[-1])))
proxy.sendall(f"CONNECT {host} HTTP/1.1\\r\\n\\r\\n".encode())
proxy.recv(1000)
context = ssl.create_default_context()
context.check_hostname = False
secure = context.wrap_socket(proxy, server_hostname=name or None)
secure.sendall(sent.replace("|", "\\r\\n").encode())
print(secure.makefile().read())
"""


class Requests(CredentialTest):
    def test_only_headers_for_the_bound_host_get_the_value(self):
        bodies = []
        self.bound.answer = lambda each: (bodies.append(each.path + each.content().decode()),
                                          each.reply())
        result = self.run_ok(
            f"echo $TOKEN >stand-in; {self.fetch(self.other.url)}; "
            + self.fetch(f"{self.bound.url}/$TOKEN", "-u me:$TOKEN -d $TOKEN -e $TOKEN"))

        placeholder = (self.workspace / "stand-in").read_text().strip()
        self.assertEqual(list(map(self.bound.header, ("X-Key", "Authorization", "Referer"))),
                         [[VALUE], [basic(f"me:{VALUE}")], [placeholder]])
        self.assertEqual(bodies, [f"/{placeholder}{placeholder}"])
        self.assertEqual(self.other.header("X-Key"), [placeholder])
        reached = result["connections"]
        self.assertEqual([(it["host"], it["count"], it["credential"]) for it in reached],
                         [(self.other.name, 1, None), (self.bound.name, 1, "TOKEN")])
        self.assertTrue(all(it["bytes_out"] and it["bytes_in"] for it in reached))
        self.assertEqual(list(self.state.rglob(".paddock-trust-*")), [])
        self.assertNotIn("PRIVATE KEY", self.run_ok("cat $SSL_CERT_FILE | grep -e --- ")["stdout"])
        self.assert_nowhere()

    def test_one_connection_carries_many_requests_of_every_shape(self):
        def answer(exchange):
            if exchange.path in ("/204", "/304"):
                return exchange.begin(int(exchange.path[1:]))
            body = exchange.content()
            if "Transfer-Encoding" not in exchange.headers:
                return exchange.reply(body or b"none")
            exchange.begin(Transfer_Encoding="chunked")
            for piece in body[:70_000], body[70_000:], b"":
                exchange.chunk(piece)

        self.bound.answer = answer
        url, key = self.bound.url, '-sS -H "X-Key: $TOKEN"'
        result = self.run_ok(
            f"head -c 8000000 /dev/urandom >big; curl {key} -I {url} --next {key} {url}/204 "
            f"{url}/304 --next {key} -T big -H 'Expect: 100-continue' --expect100-timeout 600 "
            f"-o sized {url}/ --next {key} -T - -o chunked {url}/ <big")

        digests = {hashlib.sha256((self.workspace / name).read_bytes()).digest()
                   for name in ("big", "sized", "chunked")}
        self.assertEqual(len(digests), 1)
        self.assertEqual(self.bound.header("X-Key"), [VALUE] * 5)
        (entry,) = result["connections"]
        self.assertEqual(entry["count"], 1)
        self.assertGreater(min(entry["bytes_out"], entry["bytes_in"]), 16_000_000)

    def test_the_value_is_blanked_on_any_connection_and_events_still_stream(self):
        def answer(exchange):
            if exchange.path == "/first":
                return exchange.reply(b"")
            exchange.begin(Transfer_Encoding="chunked", X_Echo=self.bound.heads[0]["Authorization"])
            for byte in f"data: {VALUE}\n".encode():
                exchange.chunk(bytes([byte]))
            wait_until(lambda: STARS in (self.workspace / "body").read_text())
            exchange.chunk(VALUE.encode())
            exchange.chunk(b"")

        self.bound.answer = answer
        self.run_ok(f"curl -s -u me:$TOKEN --compressed {self.bound.url}/first; "
                    f"curl -sSN -D head {self.bound.url} >body")

        self.assertEqual((self.workspace / "body").read_text(), f"data: {STARS}\n{STARS}")
        self.assertRegex((self.workspace / "head").read_text(), r"X-Echo: Basic \*+=*\n")
        self.assertEqual(self.bound.header("Accept-Encoding"), ["identity"] * 2)

    def test_a_short_value_leaves_the_framing_whole(self):
        def in_chunks(exchange):
            exchange.begin(Transfer_Encoding="chunked")
            exchange.chunk(b"hello")
            exchange.chunk(b"")

        for self.bound.answer in self.bound.answer, in_chunks:
            for self.env["THE_VALUE"], body in ("e", "h*llo"), ("5", "hello"):
                self.assertEqual(self.run_ok(self.fetch(flags="-m 20"))["stdout"], body)

    def test_a_response_that_is_compressed_or_cut_does_not_pass_for_whole(self):
        self.bound.answer = lambda it: it.reply(gzip.compress(b"packed"), Content_Encoding="gzip")
        self.assertEqual(self.run_ok(f"curl -s --compressed {self.bound.url}")["stdout"], "packed")
        result = self.bash(self.session, self.fetch(flags="-f --compressed"))
        self.assertEqual((result["exit_code"], result["stdout"]), (22, ""))
        self.assertIn("compressed", result["notes"])

        self.bound.answer = lambda it: (it.begin(Content_Length=99, Connection="close"),
                                        it.wfile.write(VALUE[:-1].encode()))
        result = self.bash(self.session, self.fetch())
        self.assertEqual((result["status"], result["stdout"]), ("failed", ""))

    def test_a_request_that_could_be_for_another_host_is_refused(self):
        (self.workspace / "raw.py").write_text(RAW)
        good = f"GET / HTTP/1.1|Host: {self.bound.name}|X-Key: $TOKEN|"

        def send(request, name=""):
            return self.bash(self.session, f'python3 raw.py {self.bound.name} "{name}" "{request}"')

        for request, name, cause in [
                (good + "|", "api.test", "SNI"),
                (good.replace(self.bound.name, self.other.name) + "|", "", "Host header"),
                (good + "Host: api.test||", "", "one Host"),
                (good.replace("GET /", "GET https://api.test/") + "|", "", "not a path"),
                (good.replace("GET", "TRACE") + "|", "", "TRACE"),
                (good + "Upgrade: websocket||", "", "Upgrade"),
                (good + f"Content-Length: 4|Transfer-Encoding: chunked||0||{good}|", "",
                 "ambiguous"),
                (good + f"Transfer-Encoding: xchunked||{good}|", "", "ambiguous")]:
            self.assertIn(cause, send(request, name)["notes"])
        self.assertEqual(self.bound.heads, [])

        result = send(good + "|" + good.replace(self.bound.name, "api.test") + "|")
        self.assertRegex(result["stdout"], "(?s)200 OK.*hello.*400 Bad Request")
        self.assertEqual(self.bound.header("X-Key"), [VALUE])

    def test_a_server_that_does_not_verify_gets_nothing(self):
        misnamed = make_certificate(self.outside / "misnamed.pem", "DNS:elsewhere.test")
        self.certificate.write_text(self.certificate.read_text() + misnamed.read_text())
        for certificate in make_certificate(self.outside / "unknown.pem"), misnamed:
            host = WebHost(self, certificate)
            self.bind(host.name)
            result = self.bash(self.session, self.fetch(host.url, "-k"))
            self.assertEqual((result["status"], host.heads), ("failed", []))
            self.assertIn("certificate does not verify", result["notes"])

    def test_a_redirect_to_another_host_carries_no_value(self):
        self.bound.answer = lambda exchange: exchange.reply(
            b"", 302, Location=f"{self.other.url}/{exchange.headers['X-Key']}")
        result = self.run_ok(self.fetch(flags="-L"))
        self.assertEqual(self.other.requests[0].path, f"/{STARS}")
        self.assertIn("placeholder", self.other.header("X-Key")[0])
        self.assertIn(f"redirect to {self.other.name}", result["notes"])

    def test_a_binding_allows_no_host_and_needs_the_allowlist(self):
        plain = WebHost(self)
        self.json("credentials", "add", self.session, "TOKEN", "--host", plain.name)
        result = self.bash(self.session, self.fetch(plain.url))
        self.assertEqual((result["sandbox"]["denied"], result["connections"]), (True, []))
        self.bind(plain.name)
        self.run_ok(f"{self.fetch(plain.url)}; {self.fetch(plain.url, '-p')}")
        self.assertEqual(plain.header("X-Key"), [VALUE, VALUE])
        context = self.json("session", "context", self.session)["text"]
        self.assertIn(f"$TOKEN for {plain.name}", context)

        self.json("policy", "set", self.session, "--network", "host")
        result = self.run_ok("echo ${TOKEN-unset}")
        self.assertEqual(result["stdout"], "unset\n")
        self.assertIn("only under the allowlist", result["notes"])

    def test_a_revocation_or_a_lock_from_another_process_closes_an_open_connection(self):
        over = threading.Event()
        self.addCleanup(over.set)
        self.bound.answer = lambda it: (it.begin(Content_Length=99), over.wait(PATIENCE_S))
        server = self.serve()
        stops = {("credentials", "revoke", self.session, "TOKEN"):
                 "the credential TOKEN has been revoked",
                 ("lock", self.session): "the call was stopped"}
        for count, (stop, cause) in enumerate(stops.items(), 1):
            self.json("credentials", "add", self.session, "TOKEN", "--host", self.bound.name)
            child = server.request("session/create", parent=self.session, credentials=["TOKEN"])
            server.request("tools/call", session=child["id"], tool="bash", arguments={
                "command": f"trap '' TERM; {self.fetch()}; {self.fetch()}", "background": True})
            wait_until(lambda: len(self.bound.heads) == count)
            self.json(*stop)
            end = server.notice("job/ended")
            self.assertIn(f"was closed: {cause}", end["notes"])
            self.assertEqual(end["connections"][0]["credential"], "TOKEN")
            self.assertEqual(len(self.bound.heads), count)
        self.assert_nowhere()

    def test_a_call_without_the_credential_cannot_borrow_the_proxy_of_one_that_has_it(self):
        server = self.serve()
        job = f"echo $https_proxy $TOKEN >a; cp $SSL_CERT_FILE trust; mv a told; sleep {PATIENCE_S}"
        self.json("credentials", "add", self.session, "SECOND", "--host", self.other.name)
        server.request("tools/call", session=self.session, tool="bash",
                       arguments={"command": job, "background": True})
        wait_until((self.workspace / "told").exists)
        self.json("credentials", "revoke", self.session, "SECOND")
        port = (self.workspace / "told").read_text().split()[0].rpartition(":")[2]
        each = f"curl -so /dev/null -w '%{{http_connect}} ' --cacert trust -x 127.0.0.1:{port}"
        result = server.request("tools/call", session=self.session, tool="bash", arguments={
            "command": f"{each} {self.bound.url}; {each} {self.other.url}"})
        self.assertEqual(result["stdout"], "200 407 ")


class Upstream(CredentialTest):
    """The name api.test resolves nowhere, and the company's proxy takes it for `bound`."""

    LOGIN = basic("staff:pass/word-7391")

    def setUp(self):
        super().setUp()
        self.company = WebHost(self)
        self.company.answer = self.forward
        self.url = f"http://staff:pass%2Fword-7391@{self.company.name}"
        self.bind("api.test")

    def forward(self, exchange):
        if exchange.headers["Proxy-Authorization"] != self.LOGIN:
            exchange.reply(b"", 407)
        elif exchange.command == "CONNECT":
            exchange.tunnel_to(self.bound.server_port)
        else:
            exchange.reply(f"{exchange.path}\n{exchange.headers}".encode())
            exchange.close_connection = False

    def test_it_carries_all_but_the_loopback_and_its_login_reaches_no_command(self):
        self.set_up('[credentials.TOKEN]\nfrom_env = "THE_VALUE"', f'upstream = "{self.url}"')
        result = self.run_ok(
            f"{self.fetch('https://api.test')}; {self.fetch('http://api.test/a?b')} >quoted; "
            f"curl -sf {self.other.url}; env >environment; cat {self.config} >copy || true")

        self.assertEqual([each.path for each in self.company.requests],
                         ["api.test:443", "http://api.test/a?b"])
        self.assertEqual(self.bound.header("X-Key"), [VALUE])
        self.assertIn("X-Key: paddock_placeholder_", (self.workspace / "quoted").read_text())
        self.assertIn("over plain HTTP", result["notes"])
        self.assertEqual([each["host"] for each in result["connections"]],
                         ["api.test:443", "api.test:80", self.other.name])
        for secret in VALUE, "word-7391", self.LOGIN.split()[1]:
            self.assert_nowhere(secret)

    def test_the_engines_variables_name_it_by_default(self):
        self.env["HTTPS_PROXY"] = self.url
        self.run_ok(self.fetch("https://api.test"))
        self.env["HTTPS_PROXY"] = f"http://{self.company.name}"
        refused = self.bash(self.session, self.fetch("https://api.test"))
        self.assertIn("(status 407), and wants a login", refused["notes"])
        self.env["http_proxy"] = f"http://staff:wrong@{self.company.name}"
        self.assertIn("refuses the engine's login", self.run_ok("curl http://api.test")["notes"])
        self.assertIn(f"upstream proxy {self.company.name} must let it through",
                      self.json("why", self.session, "--host", "api.test:443")["reason"])
        self.assertEqual(self.bound.header("X-Key"), [VALUE])
        self.assert_nowhere("word-7391")

    def test_a_second_request_on_a_plain_connection_does_not_reach_it(self):
        self.env["http_proxy"] = self.url
        request = r"GET http://%s/ HTTP/1.1\r\n\r\n"
        self.run_ok("exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; "
                    f"printf '{request}' api.test unlisted.test >&3; cat <&3")
        self.assertEqual([head["Host"] for head in self.company.heads], ["api.test"])
