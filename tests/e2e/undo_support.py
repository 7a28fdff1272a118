"""What the tests of diffs, restores and filled forks share."""

import os
import stat

from harness import ServerError
from recording_support import RecordingTest

TREE = r"""mkdir -p d/e empty; echo 1 >a; echo 2 >d/b; echo 3 >d/e/c; printf '\0\1' >bin
chmod +x bin; ln -s a link; echo was >becomes-directory; mkdir becomes-file; echo x >becomes-file/x
mkdir locked; echo old >locked/f; chmod 555 locked"""

HAVOC = """sed -i s/1/one/ a; rm -r d link; rmdir empty; chmod -x bin; mv bin moved; mkdir n
echo 3 >n/c; ln -s n link; rm becomes-directory; mkdir becomes-directory
echo y >becomes-directory/y
rm -r becomes-file; echo now >becomes-file; echo new >locked/f; chmod 500 n"""


def picture(root):
    """Each path beneath `root`, with its kind, mode and content."""
    found = {}
    for directory, directories, files in os.walk(root):
        for name in directories + files:
            path = os.path.join(directory, name)
            mode = os.lstat(path).st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else None
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, root)] = (stat.filemode(mode), content)
    return found


class UndoTest(RecordingTest):
    maxDiff = None

    def picture(self):
        return picture(self.workspace)

    def turn(self):
        return self.server.request("session/turn", session=self.session)["events"] - 1

    def now(self):
        return self.server.request("session/get", session=self.session)["events"] - 1

    def restore(self, **params):
        """The lists that are not empty, with paths from the workspace."""
        self.last = self.server.request("workspace/restore", **{"session": self.session, **params})
        lists = ("restored", "conflicts", "not_kept", "left", "failed")
        return {name: self.relative(self.last[name]) for name in lists if self.last[name]}

    def text(self, name):
        return (self.workspace / name).read_text()

    def assert_refused(self, code, method, **params):
        with self.assertRaises(ServerError) as refusal:
            self.server.request(method, **{"session": self.session, **params})
        self.assertEqual(refusal.exception.code, code, refusal.exception.message)
