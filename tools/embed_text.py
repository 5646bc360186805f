"""Write a file as a C string: embed_text.py NAME FILE OUTPUT."""

import sys
from pathlib import Path

from embed_rules import literal


def main() -> None:
    name, source, output = sys.argv[1:]
    Path(output).write_text(f"const char {name}[] = {literal(Path(source).read_bytes())};\n")


if __name__ == "__main__":
    main()
