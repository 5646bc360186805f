"""libregraft as a program that links to it sees it."""

import os
import re
import subprocess

import pytest


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_just_the_header_is_exported(regraft, root):
    exported = output_of("nm", "-D", "--defined-only", "-j", regraft.path.parent / "libregraft.so").split()
    declared = re.findall(r"^RG_API .*?(rg_\w+)\(", (root / "src/regraft.h").read_text(), re.MULTILINE)
    assert sorted(name for name in exported if not name.startswith("_")) == sorted(declared)


@pytest.mark.parametrize(("compiler", "language"), [("cc", "c"), ("c++", "c++")])
def test_the_example_in_the_manual(regraft, root, tmp_path, compiler, language):
    folder = regraft.path.parent
    (source,) = re.findall(r"^```c\n(.*?)^```", (root / "docs/c-api.md").read_text(), re.MULTILINE | re.DOTALL)
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{root / 'src'}", f"-L{folder}"]
    if "__asan" in output_of("nm", "-D", folder / "libregraft.so"):
        flags.append("-fsanitize=address,undefined")
    output_of(compiler, *flags, "-x", language, "-", "-lregraft", "-o", tmp_path / "example", input=source)
    assert output_of(tmp_path / "example", env=os.environ | {"LD_LIBRARY_PATH": str(folder)}) == "Abs(x)\n"
