"""The editors' syntax files know the words that the scanner and the tables of built-in functions do."""

import itertools
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SCANNER = (ROOT / "grammar/scanner.re").read_text()
VIM = (ROOT / "editors/vim/syntax/regraft.vim").read_text()
TEXTMATE = json.loads((ROOT / "editors/textmate/regraft.tmLanguage.json").read_text())


def spellings(parts):
    """The words of a finite re2c expression. It consumes `parts`, up to and with a closing parenthesis."""
    words, factors = set(), []
    for part in itertools.chain(iter(lambda: next(parts, ")"), ")"), "|"):
        if part == "|":
            words |= set(map("".join, itertools.product(*factors)))
            factors = []
        elif part == "?":
            factors[-1] |= {""}
        else:
            factors.append(spellings(parts) if part == "(" else set(part[1:-1]) if part[0] == "[" else {part[1:-1]})
    return words


def scanner_words():
    literals = re.search(r'"true".*?(?=\{ TOKEN\(TK_LITERAL)', SCANNER, re.DOTALL)[0]
    keywords = re.findall(r'^ *"([a-z]+)" +\{', SCANNER, re.MULTILINE)
    return set(keywords) | spellings(iter(re.findall(r'"\w+"|\[\w+\]|[()|?]', literals)))


def builtins():
    sources = [*ROOT.glob("src/lang/builtin/*.c"), *ROOT.glob("src/ir/*.c")]
    return {name for path in sources for name in re.findall(r'\{"(\w+)", \w+, \d', path.read_text())}


def vim_words(*groups):
    lines = re.findall(rf"^syntax keyword regraft(?:{'|'.join(groups)}) (.*)", VIM, re.MULTILINE)
    return {word for line in lines for word in line.split() if "=" not in word} - {"contained", "skipwhite"}


def textmate_words(*scopes):
    rules = [rule for rule in TEXTMATE["patterns"] if rule.get("name", "").removesuffix(".regraft") in scopes]
    lists = [re.match(r"\\b\(\?:([\w|]+)\)", rule["match"]) for rule in rules]
    return {word for found in lists if found for word in found[1].split("|")}


def test_reserved_words_are_the_scanners():
    words = scanner_words()
    assert {"rule", "not", "nan", "u16", "uint4", "f8e4m3fn", "f8e4m3fnuz"} <= words
    words.remove("op")  # a name unless an operator follows, so each file has a pattern for it
    assert vim_words("Declaration", "Keyword", "Logic", "Constant", "Type") == words
    scopes = "storage.type", "keyword.control", "keyword.operator.word", "constant.language", "support.type"
    assert textmate_words(*scopes) == words


def test_functions_are_the_built_in_ones():
    assert vim_words("Builtin") == textmate_words("support.function") == builtins()


@pytest.mark.skipif(not shutil.which("vim"), reason="needs vim")
@pytest.mark.slow
def test_vim_colours_by_context(tmp_path):
    lines = [
        (
            "op Load(a) impure = 0x1F # rule",
            {"op": "Declaration", "Load": "Operator", "impure": "Flag", "0x": "Number"},
        ),
        ('rule r: $f(op, axis=1e-3) => `a.b`(%"#")', {"r:": "Name", "$f": "Dynamic", "op": "", "axis": "Key"}),
        ("if rank(size) == 1 => com.acme::F", {"rank": "Builtin", "size": "", "=>": "Arrow", "com": "Operator"}),
        (
            r'intended a, _: "\"# \q" # note',
            {"int": "Declaration", "# \\": "String", "\\q": "BadEscape", "no": "Comment"},
        ),
        ("type t = u3 | u8", {"type": "Declaration", "u3": "Type"}),
        ("analysis low(type) {", {"analysis": "Declaration", "low": "Name", "type": ""}),
        ("axiom odd: F(axiom) => true", {"axiom odd": "Declaration", "odd": "Name", "axiom)": ""}),
        ("    case F(case) => 0", {"case F": "Keyword", "case)": ""}),
        ("use strict", {"strict": "Strict"}),
        ("option a = tune[0] tune [1]", {"tune [": "Keyword", "tune[": ""}),
        ("pipeline p { repeat { repeat_it } }", {"repeat {": "Keyword", "repeat_": ""}),
    ]
    (tmp_path / "a.rules").write_text("".join(f"{line}\n" for line, _ in lines))
    places = [[row + 1, line.index(part) + 1] for row, (line, parts) in enumerate(lines) for part in parts]
    ask = f"call writefile(map({places}, 'synIDattr(synID(v:val[0], v:val[1], 1), \"name\")'), 'groups')"
    setup = f"set runtimepath^={ROOT / 'editors/vim'} | filetype plugin on | syntax on"
    command = ["vim", "-Nesn", "-u", "NONE", "-i", "NONE", "--cmd", setup, "a.rules", "-c", ask, "-c", "quit"]
    subprocess.run(command, cwd=tmp_path, check=True, stdin=subprocess.DEVNULL, timeout=60)
    groups = [name.removeprefix("regraft") for name in (tmp_path / "groups").read_text().splitlines()]
    assert groups == [group for _, parts in lines for group in parts.values()]
