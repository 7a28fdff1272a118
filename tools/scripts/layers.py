"""Checks the C++ files given, by their paths from the root: their includes against the layers and
the order of folders, and that no two headers give one name to different types."""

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
# Lowest first. A folder includes only those before it.
FOLDERS: dict[str, str] = {
    "events/src": "base mask log sqlite postgres",
    "sandbox/src": "policy fence spawn async backends limits network dispatch",
    "approval/src": "asks shell gate",
    "engine/src": "config model runtime files history undo tools sessions calls operator transfer "
                  "audit api",
    "tools/paddock": "base display rpc operations cli run audit serve mcp commands",
}
# The library's only users of the JSON library. All else has typed values.
CODECS = re.compile(r"""events/src/base/(codec|fields|json)\.
    | engine/src/(model/redact|runtime/settings|tools/(arguments|schema)|audit/report/data)\.cc
    | engine/src/transfer/""", re.VERBOSE)
OWNER = {f"paddock/{header.name}": header.parts[0] for header in Path().glob("*/include/paddock/*")}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
TYPE = re.compile(r"^(?:(?:class|struct|enum class) (\w+)(?: final)?(?: : .*)? \{|using (\w+) =)",
                  re.MULTILINE)


def folder_objection(file: Path, header: Path) -> str | None:
    root = "/".join(file.parts[:2])
    if root not in FOLDERS or len(file.parts) < 4 or header.parts[:2] != file.parts[:2]:
        return None
    order, own, other = FOLDERS[root].split(), file.parts[2], header.parts[2]
    if own not in order or other not in order:
        return "give the folder a place in tools/scripts/layers.py"
    return f"{own} comes before {other}" if order.index(own) < order.index(other) else None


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
    if re.match("events/src/(sqlite|postgres)/", header) and layer not in ("events", "tests"):
        return "only events/ knows which store it has"
    if header in ("events/src/base/json.h", "nlohmann/json.hpp") and layer in BELOW:
        if not CODECS.match(file.as_posix()):
            return "JSON stays in codecs"
    if layer == "tools" and (folder in BELOW or folder == "tests"):
        if not header.startswith("events/src/base/") or file.parts[1] == "examples":
            return "tools see only public headers and events/src/base"
    if layer in BELOW and owner in (*BELOW, "tools", "tests"):
        if owner != layer and owner not in BELOW[layer]:
            return f"{layer} does not depend on {owner}"
    return folder_objection(file, Path(header))


def findings(file: Path) -> Iterator[str]:
    for number, line in enumerate(file.read_text(encoding="utf-8").split("\n"), start=1):
        if (match := INCLUDE.match(line)) and (reason := objection(file, match[1])):
            yield f"{file}:{number}: may not include {match[1]}: {reason}"


def namesakes(headers: list[Path]) -> Iterator[str]:
    seen: dict[str, Path] = {}
    for header in headers:
        for match in TYPE.finditer(header.read_text(encoding="utf-8")):
            name = match[1] or match[2]
            if seen.setdefault(name, header) != header:
                yield f"{header}: {name} is also defined in {seen[name]}"


if __name__ == "__main__":
    files = [Path(name) for name in sys.argv[1:]]
    found = [finding for file in files for finding in findings(file)]
    found += namesakes([file for file in files if file.suffix == ".h" and file.parts[0] != "tests"])
    sys.exit("\n".join(found) or 0)
