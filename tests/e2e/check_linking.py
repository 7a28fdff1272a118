"""Usage: check_linking.py READELF PROGRAM

Fails if the program needs a shared library that is not glibc's. The packages for TypeScript and
Python carry it into images that have no other.
"""

import re
import subprocess
import sys

GLIBC = re.compile(r"(libc|libm|libdl|libpthread|librt|ld-linux[\w-]*|ld64)\.so\.\d+")

dynamic = subprocess.check_output([sys.argv[1], "--dynamic", sys.argv[2]], text=True)
needed = re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic)
if "libc.so.6" not in needed:
    sys.exit(f"cannot find even libc in:\n{dynamic}")
if others := [name for name in needed if not GLIBC.fullmatch(name)]:
    sys.exit(f"the program needs {', '.join(others)}; link to the static libraries")
