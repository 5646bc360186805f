"""check_mach_o.py MACOS_VERSION HEADER FILE: checks what macOS would before it runs a program or loads a library."""

import hashlib
import re
import struct
import sys
from pathlib import Path

import lief

CODE_DIRECTORY = 0xFADE0C02
SHA256 = 2


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"error: it is not true that {claim}")
    print(claim)


def code_directory(signature: bytes) -> bytes:
    (count,) = struct.unpack_from(">I", signature, 8)
    blobs = [signature[offset:] for _, offset in struct.iter_unpack(">II", signature[12 : 12 + 8 * count])]
    return next(blob for blob in blobs if int.from_bytes(blob[:4]) == CODE_DIRECTORY)


def signature_holds(file: bytes, start: int) -> bool:
    """It has a hash of each page before it. On arm64, macOS kills a program if one is wrong."""
    directory = code_directory(file[start:])
    hashes, _, _, pages, limit, size, kind, _, page_bits = struct.unpack_from(">5I4B", directory, 16)
    signed, page = file[:limit], 1 << page_bits
    wanted = b"".join(hashlib.sha256(signed[at : at + page]).digest() for at in range(0, limit, page))
    return (kind, limit) == (SHA256, start) and directory[hashes : hashes + pages * size] == wanted


def main() -> None:
    version, header, path = sys.argv[1:]
    lief.logging.disable()
    binary = lief.MachO.parse(path).at(0)
    require(binary.header.cpu_type == lief.MachO.Header.CPU_TYPE.ARM64, "it is for arm64")
    require(lief.MachO.check_layout(binary)[0], "its layout is sound")
    require(".".join(map(str, binary.build_version.minos[:2])) == version, f"it needs macOS {version}")
    linked = {library.name for library in binary.libraries if library.command != library.TYPE.ID_DYLIB}
    require(linked == {"/usr/lib/libSystem.B.dylib"}, "it links only to libSystem")
    require(not list(binary.rpaths), "it searches no folder for libraries")
    require(signature_holds(Path(path).read_bytes(), binary.code_signature.data_offset), "its signature holds")
    declared = set(re.findall(r"^RG_API.*?\b(rg_\w+)\(", Path(header).read_text(), re.MULTILINE))
    exported = {symbol.name.removeprefix("_") for symbol in binary.exported_symbols}
    require(bool(declared) and declared <= exported, f"it exports the {len(declared)} functions of regraft.h")


if __name__ == "__main__":
    main()
