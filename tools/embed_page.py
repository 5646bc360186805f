"""Join the trace page into one file, as two C strings: embed_page.py HTML CSS SCRIPT... OUTPUT."""

import sys
from pathlib import Path

from embed_rules import literal


def main() -> None:
    html, css, *scripts, output = map(Path, sys.argv[1:])
    page = html.read_bytes().replace(b"/* STYLE */", css.read_bytes())
    page = page.replace(b"/* SCRIPT */", b"\n".join(script.read_bytes() for script in scripts))
    head, tail = page.split(b"RECORDS\n")
    output.write_text(
        '#include "observe/trace/page.h"\n\n'
        f"const char trace_page_head[] = {literal(head)};\n"
        f"const char trace_page_tail[] = {literal(tail)};\n"
    )


if __name__ == "__main__":
    main()
