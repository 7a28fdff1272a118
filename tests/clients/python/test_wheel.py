"""What the wheel holds and says of itself."""

import importlib.metadata
import runpy
import sys

from installed import ROOT, SITE, WHEEL, ClientTest, paddock

from paddock import _resending


class Wheel(ClientTest):
    def test_it_needs_nothing_but_python(self):
        (package,) = importlib.metadata.distributions(path=[str(SITE)])
        self.assertEqual([each for each in package.requires if "extra ==" not in each], [])
        self.assertTrue((SITE / "paddock/py.typed").exists())
        self.assertRegex(WHEEL.name, rf"^paddock-{paddock.__version__}-py3-none-\w*linux_\w+\.whl$")
        done = self.paddock("-BS", "-c", "import paddock.blocking as b\n"
                            "with b.Paddock() as it: print(it.session().call('bash', "
                            "{'command': 'echo alone'})['stdout'])", program=sys.executable)
        self.assertEqual((done.stdout, done.stderr), ("alone\n\n", ""))

    def test_it_brings_the_command(self):
        done = self.paddock("--version", program=SITE / "bin/paddock")
        self.assertEqual(done.stdout, f"paddock {paddock.__version__}\n")

    def test_its_tag_follows_what_the_program_links_to(self):
        tag = runpy.run_path(ROOT / "tools/clients/python/build_wheel.py")["platform_tag"]
        glibc = "(NEEDED) Shared library: [libc.so.6]\nName: GLIBC_2.9\nName: GLIBC_2.34\n"
        self.assertEqual(tag(glibc, "aarch64"), "manylinux_2_34_aarch64")
        self.assertEqual(tag(glibc + "Name: GLIBC_ABI_DT_RELR", "x86_64"), "manylinux_2_36_x86_64")
        self.assertEqual(tag(glibc + "(NEEDED) Shared library: [libz.so.1]", "x86_64"),
                         "linux_x86_64")

    def test_the_methods_that_it_would_send_again_exist(self):
        methods = {method["name"] for method in self.json("schema")["methods"]}
        self.assertEqual(_resending._SAFE - methods, set())
