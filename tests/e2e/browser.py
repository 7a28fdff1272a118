"""Chromium with no network, driven by the DevTools protocol over its descriptors 3 and 4."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import socket
import subprocess
import tempfile
import unittest
from typing import Any

from harness import PATIENCE_S, wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# It probes outside addresses when it starts.
OFFLINE = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe",
         "--no-sandbox"]
KEY_CODES = {"Tab": 9, "Enter": 13, "ArrowRight": 39, "/": 191}


class Browser:
    def __init__(self) -> None:
        if not CHROMIUM or subprocess.run([*OFFLINE, "true"], check=False).returncode != 0:
            lack = AssertionError if os.environ.get("CI") else unittest.SkipTest
            raise lack("this needs chromium, and a network namespace for it")
        self._home = tempfile.mkdtemp(prefix="paddock-browser-")
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(PATIENCE_S)
        high = fcntl.fcntl(theirs, fcntl.F_DUPFD, 10)
        self._process = subprocess.Popen(
            ["bash", "-c", f'exec "$@" 3<&{high} 4>&{high} >/dev/null 2>&1', "-", *OFFLINE,
             CHROMIUM, *FLAGS, f"--user-data-dir={self._home}"],
            pass_fds=[high], env={**os.environ, "HOME": self._home})
        os.close(high)
        theirs.close()
        self._unread = b""
        self.events: list[dict[str, Any]] = []

    def close(self) -> None:
        self._process.terminate()
        self._process.wait(PATIENCE_S)
        self._socket.close()
        shutil.rmtree(self._home, ignore_errors=True)

    def send(self, method: str, params: dict[str, Any], **tab: str) -> Any:
        request = {"id": 1, "method": method, "params": params, **tab}
        self._socket.sendall(json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self._unread:
                more = self._socket.recv(1 << 20)
                assert more, "the browser has ended"
                self._unread += more
            text, self._unread = self._unread.split(b"\0", 1)
            message = json.loads(text)
            if "id" in message:
                assert "result" in message, message
                return message["result"]
            self.events.append(message)


class Page:
    """One tab."""

    def __init__(self, browser: Browser, url: str, width: int = 1120) -> None:
        self._browser = browser
        self._target = browser.send("Target.createTarget", {"url": "about:blank"})
        self._tab = browser.send("Target.attachToTarget", {**self._target, "flatten": True})
        for domain in ("Runtime", "Log", "Network", "Page"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(width)
        self._load("Page.navigate", url=url)

    def close(self) -> None:
        self._browser.send("Target.closeTarget", self._target)

    def _load(self, method: str, **params: Any) -> None:
        self.run("window.stale = true")
        loads = len(self.seen("Page.frameNavigated"))
        self.send(method, **params)
        wait_until(lambda: self.send("Browser.getVersion") and
                   len(self.seen("Page.frameNavigated")) > loads)
        wait_until(lambda: self.run("!window.stale && document.readyState === 'complete'"))

    def reload(self) -> None:
        self._load("Page.reload")

    def back(self) -> None:
        self.run("new Promise((done) => { addEventListener('popstate', done); history.back(); })")

    def resize(self, width: int, height: int = 800) -> None:
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def send(self, method: str, **params: Any) -> Any:
        return self._browser.send(method, params, **self._tab)

    def run(self, script: str) -> Any:
        reply = self.send("Runtime.evaluate", expression=script, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector: str, expression: str = "node.innerText") -> list[Any]:
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.run(f"{nodes}.map((node) => {expression})")

    def text(self, selector: str) -> str:
        return self.each(selector)[0]

    def click(self, selector: str) -> None:
        self.run(f"document.querySelector({json.dumps(selector)}).click()")

    def press(self, key: str) -> None:
        for kind in ("keyDown", "keyUp"):
            self.send("Input.dispatchKeyEvent", type=kind, key=key,
                      windowsVirtualKeyCode=KEY_CODES[key], text="\r" if key == "Enter" else "")

    def search(self, words: str) -> None:
        self.run("document.getElementById('search').select()")
        self.send("Input.insertText", text=words)

    def seen(self, method: str) -> list[Any]:
        return [event["params"] for event in self._browser.events
                if event["method"] == method and event.get("sessionId") == self._tab["sessionId"]]
