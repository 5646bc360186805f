"""Write a digest of the library's source code as C: digest_sources.py ROOT OUTPUT DEPFILE."""

import hashlib
import sys
from pathlib import Path

from embed_rules import for_make

SUFFIXES = (".c", ".h", ".y", ".re")
OUTSIDE_THE_LIBRARY = ("src/cli", "src/python")


def main() -> None:
    root, output, depfile = map(Path, sys.argv[1:])
    paths = sorted(
        path
        for top in (root / "grammar", root / "src")
        for path in (top, *top.rglob("*"))
        if not any(path.is_relative_to(root / other) for other in OUTSIDE_THE_LIBRARY)
    )
    files = [path for path in paths if path.suffix in SUFFIXES and path.is_file()]
    digest = hashlib.sha256(b"".join(hashlib.sha256(file.read_bytes()).digest() for file in files)).hexdigest()
    output.write_text(f'#include "base/source_digest.h"\n\nconst char source_digest[] = "{digest}";\n')
    watched = files + [path for path in paths if path.is_dir()]
    depfile.write_text(f"{for_make(output)}: {' '.join(map(for_make, watched))}\n")


if __name__ == "__main__":
    main()
