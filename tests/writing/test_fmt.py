"""`regraft fmt` as a user meets it. tests/unit/format_test.c compares trees and comments."""

import pytest

MESSY, TIDY = "rule  größe:F( x )=>x # 𝛑\nfn f(a)=a\n", "rule größe: F(x) => x  # 𝛑\nfn f(a) = a\n"

LAYOUTS = {
    "spacing": (
        "fn f( a,b ? )=- a [ 1 : -1 ]+b .0*~ 2-1",
        "fn f(a, b?) = -a[1:-1] + b.0 * ~2 - 1\n",
    ),
    "patterns": (
        "rule r:n@$f (xs ... ,const c ?,k = p?,.. rest) ._ if n not  in[A,B]=>G (x :f32[?,2])",
        "rule r: n @ $f(xs..., const c?, k=p?, ..rest)._ if n not in [A, B] => G(x: f32[?, 2])\n",
    ),
    "spaces that part tokens": (
        "fn f(x, a, b) = [x[a : : b], x[ : : -1], x ._, 1 .0]",
        "fn f(x, a, b) = [x[a: :b], x[::-1], x ._, 1 .0]\n",
    ),
    "one line": (
        "use onnx pass p{rule a:A=>B rule long:B=>C}pipeline q{repeat{p}if x{p}else{}}",
        "use onnx\n\npass p {\n    rule a:    A => B\n    rule long: B => C\n}\n\n"
        "pipeline q { repeat { p } if x { p } else {} }\n",
    ),
    "breaks between clauses stay, and others go": (
        "\n\n  rule r: F(x,\ny) if x\nlet z =\ny\n\n=> z\n\n\n\nrule s: A => B\n if c\n\n",
        "rule r:\n    F(x, y) if x\n    let z = y\n    => z\n\nrule s: A => B\n    if c\n",
    ),
    "one padded arrow aligns its family": (
        "rule a: F(x)  => x\nrule b: F(F(x)) => x\n\nrule c: F(x) => x\nrule d: F(F(x)) => x\n",
        "rule a: F(x)    => x\nrule b: F(F(x)) => x\n\nrule c: F(x) => x\nrule d: F(F(x)) => x\n",
    ),
    "a block closes below its first line": (
        f"pipeline q {{ if a or b {{\np }} else {{ r }} }}\npass p({'a' * 60}=1, {'b' * 60}=2) {{ r }}",
        "pipeline q {\n    if a or b {\n        p\n    } else {\n        r\n    }\n}\n"
        f"pass p({'a' * 60}=1,\n       {'b' * 60}=2) {{\n    r\n}}\n",
    ),
    "graphs": (
        'test "t": graph(x){\na,b=F(x) return a}=>unchanged',
        'test "t":\n    graph(x) {\n        a, b = F(x)\n        return a\n    } => unchanged\n',
    ),
    "comments": (
        "#!top  \npass p { # why\n# first\n\n\nq\n# last\n}\noption o = [ # rows\n1, # one\n22 # two\n]\n  # end",
        "#!top\npass p {      # why\n    # first\n\n    q\n    # last\n}\n"
        "option o = [  # rows\n    1,        # one\n    22        # two\n]\n# end\n",
    ),
    "long lines": (
        f"rule r: F(x) if {'a' * 60} and {'b' * 60} => G({'c' * 60}, {'d' * 60})",
        f"rule r:\n    F(x)\n    if {'a' * 60}\n        and {'b' * 60}\n    => G({'c' * 60},\n         {'d' * 60})\n",
    ),
    "nothing": (" \n\n", ""),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(regraft, name):
    before, after = LAYOUTS[name]
    assert regraft("fmt", "-", input=before).stdout == after
    regraft("fmt", "--check", "-", input=after)


def test_the_shipped_rules_are_formatted(regraft, root):
    regraft("fmt", "--check", root / "rules")


def test_check_names_the_files_and_writes_nothing(regraft, tmp_path):
    for name, text in {"a.rules": MESSY, "b.rules": TIDY, "c.rules": MESSY}.items():
        (tmp_path / name).write_text(text)
    done = regraft("fmt", "--check", tmp_path, code=1)
    assert done.stderr == "".join(f"{tmp_path}/{name}.rules: error: it is not formatted\n" for name in "ac")
    assert (tmp_path / "a.rules").read_text() == MESSY


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), *(("\ufeff", f"utf-{e}") for e in ("8", "16le", "16be"))]
)
def test_a_file_stays_as_it_was_saved(regraft, tmp_path, mark, encoding, line_end):
    path = tmp_path / "a.rules"
    path.write_bytes((mark + MESSY.replace("\n", line_end)).encode(encoding))
    regraft("fmt", path)
    assert path.read_bytes() == (mark + TIDY.replace("\n", line_end)).encode(encoding)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"rule  a: F(x =>x", "expected"),
        (b"rule  a: A => B\0", "binary"),
        (MESSY.encode("utf-16") + b"x", "middle of a character"),
        (b"fn f() =  -\n0xFFFFFFFFFFFFFFFF", "would change how this is read"),
    ],
)
def test_a_bad_file_is_left_alone_and_the_others_are_done(regraft, tmp_path, saved, message):
    (tmp_path / "a.rules").write_bytes(saved)
    (tmp_path / "b.rules").write_text(MESSY)
    assert message in regraft("fmt", tmp_path, code=1).stderr
    assert (tmp_path / "a.rules").read_bytes() == saved
    assert (tmp_path / "b.rules").read_text() == TIDY


def test_links_modes_and_tidy_files_stay(regraft, tmp_path):
    path, link = tmp_path / "a.rules", tmp_path / "link.rules"
    path.write_text(MESSY)
    path.chmod(0o640)
    link.symlink_to(path)
    regraft("fmt", link)
    before = path.stat()
    assert (link.is_symlink(), path.read_text(), before.st_mode & 0o777) == (True, TIDY, 0o640)
    regraft("fmt", path)
    assert path.stat().st_ino == before.st_ino


@pytest.mark.parametrize(
    "body",
    ["F(" * 20000 + "x" + ")" * 20000, "if a then b else " * 5000 + "c", "[" + "1, " * 50000 + "]", "- " * 20000 + "x"],
    ids=["deep", "chain", "wide", "signs"],
)
def test_huge_expressions(regraft, body):
    text = f"fn f() = {body}"
    once = regraft("fmt", "-", input=text).stdout
    assert "".join(once.split()) == "".join(text.split())
    regraft("fmt", "--check", "-", input=once)
