"""Write the manual's table of built-in functions as C, for the language server: embed_functions.py PAGE OUTPUT."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from embed_rules import literal


def entries(page: str) -> Iterator[tuple[str, str, str, str]]:
    """Each function's name and parameters, and the two cells of its row."""
    section = page.split("### Built-in functions")[1].split("\n#")[0]
    for spellings, meaning in re.findall(r"^\| (`.*?`) \| (.*) \|$", section, re.MULTILINE):
        plain = re.sub(r"\[([^][]*)\]\([^()]*\)", r"\1", meaning)
        for code in re.findall(r"`(.*?)`", spellings):
            for name, parameters in re.findall(r"(\w+)(\(.*\))?", code):
                yield name, parameters, spellings.replace("`", ""), plain


def main() -> None:
    page, output = map(Path, sys.argv[1:])
    rows = [", ".join(literal(cell.encode()) for cell in entry) for entry in entries(page.read_text("utf-8"))]
    table = "".join(f"    {{{row}}},\n" for row in rows)
    output.write_text(
        f'#include "lsp/names/manual.h"\n\nconst ManualEntry manual_functions[] = {{\n{table}    {{0}},\n}};\n'
    )


if __name__ == "__main__":
    main()
