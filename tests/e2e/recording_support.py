"""What the tests of history's recording share."""

import os
import subprocess

from harness import ProgramTest, wait_until


def held_until(name):
    """A command that says when it has got this far, and then waits for `RecordingTest.release`."""
    return f"touch $TMPDIR/{name}.reached; until [ -e $TMPDIR/{name}.go ]; do sleep 0.01; done"


class RecordingTest(ProgramTest):
    backend = "bwrap"
    preset = "workspace-write"

    def setUp(self):
        super().setUp()
        self.configure("")

    def configure(self, toml):
        super().configure(f'sandbox.backends = ["{self.backend}"]\n{toml}')

    def begin(self, *words, **settings):
        """Starts a server, and in it a session with history."""
        self.server = self.serve(*words)
        self.session = self.create(**settings)
        return self.session

    def create(self, **settings):
        defaults = {} if "parent" in settings else {"preset": self.preset, "history": True}
        return self.server.request("session/create", **{**defaults, **settings})["id"]

    def send(self, tool, session=None, call_id="", **arguments):
        return self.server.begin("tools/call", session=session or self.session, tool=tool,
                                 arguments=arguments, **({"call_id": call_id} if call_id else {}))

    def call(self, tool, session=None, call_id="", **arguments):
        result = self.server.result(self.send(tool, session, call_id, **arguments))
        if result["code"] == "SANDBOX_UNAVAILABLE" and "CI" not in os.environ:
            self.skipTest(result["text"])
        return result

    def shell(self, command, session=None, **arguments):
        result = self.call("bash", session, command=command, **arguments)
        self.assert_ended(result, "ok")
        return result

    def person(self, script):
        subprocess.run(["bash", "-ec", script], cwd=self.workspace, check=True)

    def reached(self, name):
        return wait_until(lambda: next(self.state.glob(f"scratch/**/{name}.reached"), None))

    def release(self, name):
        self.reached(name).with_suffix(".go").touch()

    def relative(self, paths):
        return [os.path.relpath(path, self.workspace) for path in paths]

    def kinds(self, result):
        """A result's changes, with a "?" after each that is uncertain."""
        return {os.path.relpath(change["path"], self.workspace):
                change["kind"] + "?" * change.get("uncertain", False)
                for change in result["changes"]}

    def logged(self, session=None):
        """Each logged change, with the fields of its event."""
        events = self.server.request("session/events", session=session or self.session,
                                     limit=100_000)
        return [{**event["data"], **change} for event in events
                if event["type"] == "session/changed" for change in event["data"]["changes"]]

    def owners(self, session=None):
        return [(change["path"], change["owner"]) for change in self.logged(session)]

    def objects(self):
        return sorted(self.state.glob("history/*/objects/*"))

    def holds(self, state):
        return any(file.name == state["digest"] for file in self.objects())

    def stored_bytes(self):
        files = {file.stat().st_ino: file for file in self.state.glob("history/**/*")
                 if file.is_file()}
        return sum(file.stat().st_size for file in files.values())

    def assert_verifies(self):
        verdict = self.server.request("audit/verify")
        self.assertTrue(verdict["ok"], verdict)
