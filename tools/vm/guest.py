#!/usr/bin/python3 -B
"""What the virtual machine runs, as root: the suites in their scenarios, and then the verdict."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SOURCE, BUILD, RESULTS = Path("/mnt/source"), Path("/mnt/build"), Path("/mnt/results")


class Setting(NamedTuple):
    mechanism: str  # What must hold the limits there.
    options: list[str]  # For systemd-run.


def unit_in_the_manual() -> list[str]:
    manual = (Path(__file__).parents[2] / "docs/deploying.md").read_text()
    lines = manual.partition("[Service]\n")[2].partition("\n\n")[0].splitlines()
    return [f"--property={line}" for line in lines if not line.startswith("ExecStart=")]


SETTINGS = {
    "root-scope": Setting("a systemd scope", []),
    "user-scope": Setting("a systemd scope", ["--uid=tester", "--property=PAMName=login"]),
    "root-service": Setting("cgroup v2", ["--property=Delegate=yes"]),
    "user-service": Setting("cgroup v2", ["--uid=tester", "--property=Delegate=yes"]),
    "hardened": Setting("cgroup v2", unit_in_the_manual()),
}
UNITS = Setting("", ["-E", "PYTHONPATH", "-E", "PADDOCK_TEST_VM=1"])
SCENARIOS = [*SETTINGS, "units"]

# A suite is a Python module, or the folder of a test program. This one runs whole in each setting.
EVERYWHERE = "test_limits"
# The cases of these are dealt out among the platforms, and then among the settings.
PLATFORMS = 3
DEALT = [
    "sandbox/backends", "sandbox/confinement", "sandbox/dispatch", "sandbox/fence",
    "sandbox/limits", "sandbox/network", "test_files", "test_network", "test_run", "test_stopping",
]
# Cases that repeat something hundreds of times, which takes an emulator minutes.
LONG = re.compile("|".join([
    "AgreeOnRandomTrees", "SwappingADirectoryForALink", "SwappingTheArguments", "UnderLoad",
    "AReaderSeesTheOldOrTheNew", "ChangingDirectoryIsNotInterrupted", "writes_that_wait_hold_up",
]))

UNEVENTFUL = re.compile(r"^$|^\[( RUN|  +OK|-----|  SKIPPED)| \.\.\. ok$")
LIST_MODULE = """import sys, unittest
for group in unittest.defaultTestLoader.loadTestsFromName(sys.argv[1]):
    for case in group:
        print(case.id())"""


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def program(suite: str) -> Path:
    folder = BUILD / "tests" / suite
    return folder / f"{folder.name}_test"


def cases_of(suite: str) -> list[str]:
    if suite.startswith("test_"):
        return output("python3", "-Bc", LIST_MODULE, suite).split()
    cases, group = [], ""
    for line in output(program(suite), "--gtest_list_tests").splitlines():
        if line.startswith(" "):
            cases.append(group + line.split()[0])
        else:
            group = line.split()[0]
    return cases


def run(scenario: str, suite: str, cases: list[str]) -> bool:
    """Runs these cases of a suite, and reports how they ended."""
    setting = SETTINGS.get(scenario, UNITS)
    if suite.startswith("test_"):
        command = ["python3", "-B", "-m", "unittest", "-v", *cases]
    else:
        command = [str(program(suite)), "--gtest_filter=" + ":".join(cases)]
    start = time.monotonic()
    done = subprocess.run(
        ["systemd-run", "--quiet", "--wait", "--pipe", "--collect", "--same-dir",
         "-E", "CI=true", "-E", "PADDOCK", "-E", f"PADDOCK_TEST_LIMITS={setting.mechanism}",
         # A login's PAM helper is a child of the main process, which so must not be the test.
         *setting.options, "--", "timeout", "--foreground", "1h", *command],
        input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    (RESULTS / f"{scenario}.{suite.replace('/', '-')}.log").write_text(done.stdout)
    skipped = len(re.findall(r"^\[  SKIPPED \] .* ms\)$| \.\.\. skipped ", done.stdout, re.M))
    print(f"{'FAILED' if done.returncode else 'ok':7} {scenario:13} {suite:19} "
          f"{len(cases) - skipped:3} run {skipped:2} skipped {time.monotonic() - start:4.0f} s")
    if done.returncode:
        lines = [line for line in done.stdout.splitlines() if not UNEVENTFUL.search(line)]
        print("".join(f"    {line}\n" for line in lines[-40:]), end="")
    return done.returncode == 0


def plan(full: bool, turn: int, only: str) -> Iterator[tuple[str, str, list[str]]]:
    """Scenarios, each with a suite and its share of the cases. `turn` is the platform's."""
    for suite in (*(DEALT if full else ()), EVERYWHERE, "test_units"):
        scenarios = ["units"] if suite == "test_units" else list(SETTINGS)
        cases = [case for case in cases_of(suite) if re.search(only, f"{suite} {case}")]
        if only or suite not in DEALT:
            yield from ((scenario, suite, cases) for scenario in scenarios)
            continue
        cases = [case for case in cases if not LONG.search(case)]
        hand = cases[turn::PLATFORMS]
        for place, scenario in enumerate(scenarios):
            yield scenario, suite, hand[(place + turn) % len(scenarios)::len(scenarios)]


def prepare(host_build: Path) -> None:
    # Test programs know their helpers by the paths that they were built at, which PrivateTmp=
    # may cover.
    os.umask(0o022)
    host_build.mkdir(parents=True, exist_ok=True)
    output("mount", "--bind", BUILD, host_build)
    SETTINGS["hardened"].options.append(f'--property=BindReadOnlyPaths="{host_build}"')
    Path("/root").chmod(0o711)
    output("env", "SYSTEMD_LOG_LEVEL=warning", "systemd-sysusers", "--inline",
           "u tester 1000 - /home/tester /bin/bash", "u chat")
    output("install", "-d", "-o", "tester", "/home/tester")
    output("systemctl", "start", "dbus", "systemd-logind", "systemd-user-sessions")
    os.chdir(SOURCE / "tests/e2e")
    os.environ.update(PADDOCK=f"{BUILD}/paddock", PYTHONPATH=f"{SOURCE}/tests/vm")


def main() -> None:
    host_build, depth, turn, only, *named = (RESULTS / "arguments").read_text().splitlines()
    with open("/dev/hvc0", "r+b", buffering=0) as terminal:
        for stream in range(3):
            os.dup2(terminal.fileno(), stream)
    sys.stdout = open(1, "w", buffering=1)
    output("stty", "onlcr" if "shell" in named else "-onlcr")
    prepare(Path(host_build))
    systemd = output("systemctl", "--version").splitlines()[0]
    print(f"Linux {os.uname().release} {os.uname().machine}, {systemd}: the {depth} pass")
    if "shell" in named:
        subprocess.run(["setsid", "--ctty", "--wait", "bash", "--login"])
        verdict = "passed"
    else:
        ends = [run(scenario, suite, cases)
                for scenario, suite, cases in plan(depth == "full", int(turn), only)
                if cases and scenario in (named or SCENARIOS)]
        verdict = "FAILED" if not all(ends) else "passed" if ends else "no case matches"
    (RESULTS / "journal.log").write_text(output("journalctl", "--no-pager"))
    (RESULTS / "verdict").write_text(verdict)


if __name__ == "__main__":
    if sys.argv[1:] == ["--list"]:
        print(*SCENARIOS, "shell", sep="\n")
    elif sys.argv[1:] == ["--targets"]:
        print(*{program(suite).name for suite in DEALT if "/" in suite}, sep="\n")
    elif Path(__file__).is_relative_to(SOURCE):
        main()
    else:
        sys.exit("guest: this changes the machine that it runs on; use tools/dev vm")
