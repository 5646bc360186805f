"""Write the built-in rule files as a C table: embed_rules.py PACKER RULES_FOLDER OUTPUT DEPFILE."""

import subprocess
import sys
from pathlib import Path


def escaped(byte: int) -> str:
    """A byte inside a C string. A question mark could start a trigraph."""
    if byte == ord("\n"):
        return '\\n"\n     "'
    return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"


def literal(data: bytes) -> str:
    return '"' + "".join(map(escaped, data)) + '"'


def entry(packer: Path, root: Path, file: Path) -> str:
    name, text = file.relative_to(root).as_posix().encode(), file.read_bytes()
    packed = subprocess.run([packer.resolve(), file], stdout=subprocess.PIPE, check=False)
    if packed.returncode:
        sys.exit(packed.returncode)
    return f"    {{{literal(name)},\n    {{{literal(text)}, {len(text)}}},\n    {literal(packed.stdout)}}},\n"


def for_make(path: Path) -> str:
    return str(path).replace(" ", "\\ ").replace("#", "\\#").replace("$", "$$")


def main() -> None:
    packer, root, output, depfile = map(Path, sys.argv[1:])
    paths = sorted(path for path in root.rglob("*") if path.relative_to(root).parts[0] != "examples")
    files = [path for path in paths if path.suffix == ".rules" and path.is_file()]
    folders = [root, *(path for path in paths if path.is_dir())]
    entries = "".join(entry(packer, root, file) for file in files)
    table = f"const BuiltinFile engine_library[] = {{\n{entries}    {{0}},\n}};\n"
    output.write_text(f'#include "engine/engine.h"\n\n{table}')
    depfile.write_text(f"{for_make(output)}: {' '.join(map(for_make, files + folders))}\n")


if __name__ == "__main__":
    main()
