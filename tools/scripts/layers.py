"""Checks the C++ files given, by their paths from the root: their includes against the layers, and
that no two define a type of the same name, which would link without a word and then crash."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

BELOW: dict[str, set[str]] = {
    "migrations": set(),
    "events": {"migrations"},
    "sandbox": {"events"},
    "approval": {"events"},
    "presets": {"sandbox", "approval", "events"},
    "engine": {"presets", "sandbox", "approval", "events"},
}
OWNER = {f"paddock/{header.name}": header.parts[0] for header in Path().glob("*/include/paddock/*")}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
NAMESPACE = re.compile(r"^namespace ([\w:]+) \{", re.MULTILINE)
TYPE = re.compile(r"^(?:class|struct|enum class) (\w+)(?: final)?(?: : .*)? \{", re.MULTILINE)


def objection(file: Path, header: str) -> str | None:
    """Why `file` may not include `header`, if it may not."""
    layer, folder = file.parts[0], header.split("/")[0]
    owner = OWNER.get(header, folder)
    if ".." in header.split("/"):
        return "name it by its path from the root"
    if file.parts[1] == "include":
        standard = "." not in header
        opted_in = file.name == "asio.h" and header.startswith("boost/asio")
        if header == "paddock/asio.h":
            return "it is opt-in"
        if not (standard or opted_in or header in OWNER or header == "tl/expected.hpp"):
            return "a public header has only standard and public headers and tl::expected"
    if header.lower().startswith("sqlite"):
        if layer not in ("events", "tests") and file.parts[:2] != ("tools", "bench"):
            return "SQL stays behind the store interface"
    if layer == "tools" and (folder in BELOW or folder == "tests"):
        return "tools see only public headers"
    if layer in BELOW and owner in (*BELOW, "tools", "tests"):
        if owner != layer and owner not in BELOW[layer]:
            return f"{layer} does not depend on {owner}"
    return None


def findings(file: Path) -> Iterator[str]:
    for number, line in enumerate(file.read_text(encoding="utf-8").split("\n"), start=1):
        if (match := INCLUDE.match(line)) and (reason := objection(file, match[1])):
            yield f"{file}:{number}: may not include {match[1]}: {reason}"


def namesakes(headers: list[Path]) -> Iterator[str]:
    seen: dict[str, Path] = {}
    for header in headers:
        text = header.read_text(encoding="utf-8")
        for match in TYPE.finditer(text):
            name = "::".join([*NAMESPACE.findall(text, 0, match.start())[-1:], match[1]])
            if seen.setdefault(name, header) != header:
                yield f"{header}: {name} is also defined in {seen[name]}"


if __name__ == "__main__":
    files = [Path(name) for name in sys.argv[1:]]
    found = [finding for file in files for finding in findings(file)]
    found += namesakes([file for file in files if file.suffix == ".h"])
    sys.exit("\n".join(found) or 0)
