"""An isolated session in the root of another Debian release, which `tools/dev test` builds."""

import os
import subprocess
from pathlib import Path

from harness import ProgramTest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
ARCHIVE = CACHE / "paddock" / "debian-13.tar"
SCRIPT = "import sys\nprint(sys.version_info[:2], file=open('/tmp/version', 'w'))\n"


class DebianImage(ProgramTest):
    def test_it_stands_in_for_the_system_in_every_tool_and_cannot_be_changed(self):
        if not ARCHIVE.exists():
            (self.fail if "CI" in os.environ else self.skipTest)(f"there is no {ARCHIVE}")
        image = self.directory("image")
        subprocess.run(["tar", "-xf", ARCHIVE, "-C", image, "--exclude=./dev/*"], check=True)
        session = self.new_session("workspace-write", "--isolated", "--image", image)

        def text(tool, **arguments):
            return self.tool(session, tool, **arguments)["text"]

        text("write_file", path="a.py", content=SCRIPT)
        self.assert_ended(self.bash(session, "python3 a.py && cp /tmp/version ."), "ok")
        self.assertEqual((self.workspace / "version").read_text(), "(3, 13)\n")
        self.assertIn("(3, 13)", text("read_file", path="/tmp/version"))
        self.assertIn("trixie", text("read_file", path="/usr/lib/os-release"))
        self.assertIn("a.py", text("search_files", pattern="version_info"))

        self.assertTrue(Path("/usr/bin/git").exists())
        listed = self.bash(session, "touch /usr/bin/planted; ls /usr/bin/git /usr/bin/dpkg")
        self.assertEqual(listed["stdout"], "/usr/bin/dpkg\n")
        self.assertFalse((image / "usr/bin/planted").exists())
        self.assertTrue(self.json("verify")["ok"])
