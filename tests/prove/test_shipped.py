"""The shipped rules that can be translated are proved, and docs/proofs.md has their number."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ROW = re.compile(r"(?m)^\| (`(?:rules/|llvm).*`) \| (\d+) \| (\d+) \|")
ROWS = [
    (re.findall("`(.*?)`", paths), *map(int, counts))
    for paths, *counts in ROW.findall((ROOT / "docs/proofs.md").read_text())
]


@pytest.mark.slow
@pytest.mark.repetitive
@pytest.mark.parametrize(("paths", "proved", "total"), ROWS, ids=[paths[0] for paths, _, _ in ROWS])
def test_shipped_rules(regraft, paths, proved, total):
    widths = ["--bits", "16"] if paths == ["llvm"] else []  # all of them take minutes, so bench/llvm.py does that
    # The other cores are busy. With more jobs, queries would miss their short first deadline and be asked again.
    lines = regraft("prove", "-j", "1", "--timeout", "200", *widths, *paths, cwd=ROOT).stdout.splitlines()
    unknown = [
        line
        for line in lines
        if line.startswith("unknown") and not re.search("never fires, with (fast_math=false|target_opset=0)", line)
    ]
    assert not unknown
    assert (sum(line.startswith("proved") for line in lines), len(lines)) == (proved, total)


def test_the_table_covers_every_rule_file():
    listed = [ROOT / path for paths, _, _ in ROWS for path in paths] + [ROOT / "rules/llvm"]
    with_rules = [path for path in ROOT.glob("rules/**/*.rules") if re.search(r"(?m)^ *rule ", path.read_text())]
    assert [path for path in with_rules if not any(path.is_relative_to(entry) for entry in listed)] == []
