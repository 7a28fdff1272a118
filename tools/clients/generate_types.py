"""Writes a client's types from the OpenRPC document that `paddock schema` prints.

Each language has a module `emit_LANGUAGE.py` beside this one, whose `emit(document)` returns the
text of the file. The packages' builds run this, and its output is not committed.
"""

import argparse
import importlib
import json
import subprocess
import sys
from pathlib import Path

LANGUAGES = sorted(path.stem.removeprefix("emit_") for path in Path(__file__).parent.glob("emit_*"))


def generate(language: str, program: Path) -> str:
    schema = subprocess.run([program.absolute(), "schema"], stdout=subprocess.PIPE, check=True)
    text: str = importlib.import_module(f"emit_{language}").emit(json.loads(schema.stdout))
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("program", type=Path, help="the paddock program")
    parser.add_argument("output", type=Path, help="the file to write")
    options = parser.parse_args()
    try:
        options.output.write_text(generate(options.language, options.program), encoding="utf-8")
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"generate_types: {error}")


if __name__ == "__main__":
    main()
