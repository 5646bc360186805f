"""Write the built-in rule files as a C table: embed_rules.py RULES_FOLDER OUTPUT DEPFILE [[RUNNER...] PACKER]."""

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


def packed_tree(packer: list[str], file: Path) -> str:
    if not packer:
        return "NULL"
    packed = subprocess.run([*packer[:-1], Path(packer[-1]).resolve(), file], stdout=subprocess.PIPE, check=False)
    if packed.returncode:
        sys.exit(packed.returncode)
    return literal(packed.stdout)


def entry(packer: list[str], root: Path, file: Path) -> str:
    name, text = file.relative_to(root).as_posix().encode(), file.read_bytes()
    return f"    {{{literal(name)},\n    {{{literal(text)}, {len(text)}}},\n    {packed_tree(packer, file)}}},\n"


def for_make(path: Path) -> str:
    return str(path).replace(" ", "\\ ").replace("#", "\\#").replace("$", "$$")


def main() -> None:
    root, output, depfile = map(Path, sys.argv[1:4])
    packer = sys.argv[4:]
    paths = sorted(path for path in root.rglob("*") if path.relative_to(root).parts[0] != "examples")
    files = [path for path in paths if path.suffix == ".rules" and path.is_file()]
    folders = [root, *(path for path in paths if path.is_dir())]
    entries = "".join(entry(packer, root, file) for file in files)
    table = f"const BuiltinFile engine_library[] = {{\n{entries}    {{0}},\n}};\n"
    output.write_text(f'#include "engine/engine.h"\n\n{table}')
    depfile.write_text(f"{for_make(output)}: {' '.join(map(for_make, files + folders))}\n")


if __name__ == "__main__":
    main()
