"""replay --html, opened in Chromium."""

import base64
import fcntl
import json
import os
import re
import shutil
import socket

from audit_support import AuditTest, as_lines, rechained
from harness import PATIENCE_S, wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe",
         *(["--no-sandbox"] if os.geteuid() == 0 else [])]
ROWS = "[...document.querySelectorAll('#calls summary code')].map((code) => code.textContent)"
MODES = "[...document.querySelectorAll('#band div')].map((span) => span.dataset.mode)"


class Page:
    """One tab, driven by the DevTools protocol over the browser's descriptors 3 and 4."""

    def __init__(self, test, url):
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(PATIENCE_S)
        high = fcntl.fcntl(theirs, fcntl.F_DUPFD, 10)
        test.start("-c", f'exec "$@" 3<&{high} 4>&{high} >/dev/null 2>&1', "-", CHROMIUM, *FLAGS,
                   f"--user-data-dir={test.root}/browser", program="bash", pass_fds=[high])
        os.close(high)
        theirs.close()
        test.addCleanup(self._socket.close)
        self._unread, self._tab, self.events = b"", {}, []
        target = self.send("Target.createTarget", url="about:blank")
        self._tab = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.send("Page.navigate", url=url)
        wait_until(lambda: self.run("document.readyState === 'complete' && document.title"))

    def send(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self._tab}
        self._socket.sendall(json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self._unread:
                more = self._socket.recv(1 << 20)
                assert more, "the browser has ended"
                self._unread += more
            text, self._unread = self._unread.split(b"\0", 1)
            message = json.loads(text)
            if "id" in message:
                return message["result"]
            self.events.append(message)

    def run(self, script):
        reply = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def click(self, selector):
        self.run(f"document.querySelector({json.dumps(selector)}).click()")

    def text(self, selector):
        return self.run(f"document.querySelector({json.dumps(selector)}).innerText")

    def search(self, words):
        self.run("document.getElementById('search').select()")
        self.send("Input.insertText", text=words)

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]


class Report(AuditTest):
    def setUp(self):
        if not CHROMIUM:
            (self.fail if os.environ.get("CI") else self.skipTest)("chromium is not installed")
        super().setUp()
        self.session = self.new_session()

    def open(self, session):
        report = self.root / "report.html"
        self.assertEqual(self.paddock("replay", session, "--html", report).returncode, 0)
        self.assertEqual(report.stat().st_mode & 0o777, 0o600)
        return Page(self, report.as_uri())

    def test_a_reader_can_follow_a_session(self):
        outside = f"touch {self.outside}/a"
        hostile = "echo '</script><img src=x onerror=alert(1)><!-- {{script}}'"
        self.approved(self.session, outside, "--escalate", "danger-full-access")
        self.tool(self.session, "write_file", path="notes", content="a new line\n")
        self.json("preset", "set", self.session, "read-only", "--by", "<b>ops")
        self.bash(self.session, hostile)
        page = self.open(self.session)

        self.assertIn("verified", page.text("#verdict"))
        counts = {"calls": 4, "denied": 1, "refused": 0, "asked": 1, "allowed": 1, "widened": 1}
        for name, count in counts.items():
            self.assertEqual(page.text(f"#counts [value={name}] strong"), str(count), name)
        self.assertEqual(page.run(MODES), ["workspace-write", "read-only"])
        self.assertEqual(page.run(ROWS)[-1], hostile)
        self.assertIn("<b>ops", page.text("#calls"))

        page.click("#counts [value=denied]")
        self.assertEqual(page.run(ROWS), [outside])
        page.click("#ask-marks .allowed")
        wait_until(lambda: "it is needed" in page.text("#calls [open]"))
        page.search("NEW line")
        page.click("#calls summary")
        wait_until(lambda: "+a new line" in page.text("#calls"))

        background = "getComputedStyle(document.body).backgroundColor"
        light, dark = page.run(background), [{"name": "prefers-color-scheme", "value": "dark"}]
        page.send("Emulation.setEmulatedMedia", features=dark)
        self.assertNotEqual(page.run(background), light)
        page.send("Emulation.setEmulatedMedia", features=dark, media="print")
        self.assertEqual(page.run(background), light)

        self.assertEqual(len(page.seen("Network.requestWillBeSent")), 1)
        self.assertEqual(page.seen("Log.entryAdded") + page.seen("Runtime.exceptionThrown"), [])
        # The policy holds even against markup that got in.
        page.run("document.body.append(Object.assign(new Image(), {src: 'other.png'}))")
        wait_until(lambda: page.run("1") and "Content Security Policy" in str(page.events))

    def test_ten_thousand_calls_are_paged_searched_and_printed(self):
        self.bash(self.session, "true")
        events = self.export(self.session)
        events, one_call = events[:-3], events[-3:]
        for number in range(10_000):
            change = {"call_id": f"c{number}", "summary": f"step {number}."}
            events += [dict(event, data={**event["data"], **change}) for event in one_call]
        events.append(events[-2])
        self.load(as_lines(rechained(events)), "--id", "long")
        page = self.open("long")

        self.assertIn("1 finding", page.text("#verdict"))
        self.assertIn("10,000", page.text("#counts"))
        first = page.run(ROWS)
        self.assertLessEqual(len(first), 250)
        page.click("#next")
        self.assertEqual(page.run(ROWS)[0], f"step {len(first)}.")
        page.search("step 9999.")
        self.assertEqual(page.run(ROWS), ["step 9999."])
        page.search("99")
        pdf = base64.b64decode(page.send("Page.printToPDF")["data"])
        self.assertGreater(len(re.findall(rb"/Type /Page\b", pdf)), 1)
