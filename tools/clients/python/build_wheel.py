#!/usr/bin/python3
"""Builds the wheel around a `paddock` program, and prints its path.

It needs Debian's python3-setuptools, python3-wheel and binutils, and no network.
"""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILDER = "/usr/bin/python3"  # The one for which Debian installs setuptools.
GLIBC = re.compile(r"(libc|libm|libdl|libpthread|librt|libresolv|ld-linux[\w-]*)\.so\.\d+")
OLDEST_GLIBC = 17  # Installers know of no manylinux before it on most machines.


def run(*argv: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(argv, cwd=cwd, env={**os.environ, "LC_ALL": "C"}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        sys.exit(f"{done.stdout}build_wheel: failed: {' '.join(map(str, argv))}")
    return done.stdout


def platform_tag(dynamic: str, machine: str) -> str:
    """From readelf's `dynamic` section and versions. Only glibc can be relied on elsewhere."""
    if not all(map(GLIBC.fullmatch, re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic))):
        return f"linux_{machine}"
    minors = [int(minor) for minor in re.findall(r"\bGLIBC_2\.(\d+)", dynamic)]
    if "GLIBC_ABI_DT_RELR" in dynamic:
        minors.append(36)
    return f"manylinux_2_{max([OLDEST_GLIBC, *minors])}_{machine}"


def build(program: Path, output: Path) -> Path:
    # The program is run for its schema, so it is one for this machine.
    tag = platform_tag(run("readelf", "--dynamic", "--version-info", program), platform.machine())
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch)
        package = source / "paddock"
        shutil.copytree(HERE / "paddock", package, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(HERE / "pyproject.toml", source)
        (source / "setup.cfg").write_text(f"[bdist_wheel]\nplat_name = {tag}\n")
        run(sys.executable, "-B", HERE.parent / "generate_types.py", "python", program,
            package / "protocol.py")
        (package / "bin").mkdir()
        run("strip", "-o", package / "bin/paddock", program)
        run(BUILDER, "-I", "-c", "import setuptools.build_meta as b; b.build_wheel('dist')",
            cwd=source)
        (wheel,) = source.glob("dist/*.whl")
        output.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(wheel, output))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("output", type=Path, help="the directory for the wheel")
    options = parser.parse_args()
    try:
        print(build(options.program.absolute(), options.output))
    except OSError as error:
        sys.exit(f"build_wheel: {error}")


if __name__ == "__main__":
    main()
