"""Axioms, and what a proof knows of nodes and attributes that it cannot compute."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HEADER = """
type t = u8 | u32
op Less(a: t, b: t) -> bool = a < b
op Same(a: t, b: t) -> bool = a == b
op Div(a: t, b: t) -> t = if b != 0 then a / b else poison
op Thread(axis=0, kind=none) -> t
op Pack(first: t, others...) -> t
op Slot(size) -> t impure
op Pair(a)
"""
FEW = "axiom few: n @ Thread(..) => n < 100\n"
BY_AXIS = "axiom few: n @ Thread(axis=0 | 1) => n < 100\n"
BY_KIND = 'axiom few: n @ Thread(kind=k) if k != "grid" => n < 100\n'
BY_NAME = 'axiom few: n @ Thread(kind="lane" | "warp") => n < 100\n'
TABLE = "".join(f"axiom a{i}: p @ Slot({i}) => p <= {i}\n" for i in range(30))
APART = "axiom apart: a @ Slot(_), b @ Slot(_) if a != b => a != b\n"
PACKED = "axiom packed: p @ Pack(x, _...) => p >= x\n"


@pytest.fixture
def verdict(regraft, tmp_path):
    def run(text):
        (tmp_path / "r.rules").write_text(HEADER + text)
        return regraft("prove", "r.rules", cwd=tmp_path).stdout.splitlines()[-1]

    return run


PROVED = [
    (FEW, "Less(Thread(..), const c) if c >= 100 => true", "few"),
    (BY_AXIS, "Less(Thread(axis=a), 100) if a in [0, 1] => true", "few"),
    (BY_KIND, 'Less(Thread(kind=k), 100) if k in ["lane", "warp"] => true', "few"),
    ("axiom Few: n @ Thread(axis=a) => n < 9 if a == 0\n", "Less(Thread(), 9) => true", "Few"),
    (BY_NAME, 'Less(Thread(kind=k), 100) if k == "warp" => true', "few"),
    (TABLE, "Less(Slot(7), 8) => true", ", ".join(f"a{i}" for i in range(30))),
    (FEW + APART, "Same(a @ Slot(_), b @ Slot(_)) if a != b => false", "apart"),
    (APART, "Same(a @ Slot(_), b @ Slot(_)) => a == b", "apart"),
    ("axiom one: p @ Slot(1) => p > 0\n", "Less(0, Slot(1)) => true", "one"),
    (
        "axiom odd: p @ Slot(_) if type_of(p) == u8 => p > 0\n",
        "Less(0, p @ Slot(_)) if type_of(p) == u8 => true",
        "odd",
    ),
    (
        FEW + "analysis top(v: t, n: t): v <= n { case Thread(..) => 99 }\n",
        "Less(x, 100) if top(x) < 100 => true",
        "few",
    ),
    (FEW, "Same(Pack(x, _...), Div(x, 0)) => false", None),
]


@pytest.mark.parametrize(("axioms", "rule", "assumed"), PROVED, ids=[rule for _, rule, _ in PROVED])
def test_what_follows_from_axioms_is_proved(verdict, axioms, rule, assumed):
    line = verdict(f"{axioms}rule r: {rule}\n")
    assert line.startswith("proved r: ")
    assert line.partition(", assuming ")[2] == (assumed or "")


def test_an_axiom_says_nothing_of_poison(verdict):
    rule = "rule r: Less(Pack(x, _...), x) => false\n"
    assert verdict(PACKED + rule).startswith("proved")
    assert not verdict(PACKED + "rule r: Less(Pack(Div(x, 0), _...), 5) => false\n").startswith("proved")


NOT_PROVED = [
    ("", "Less(Thread(..), 100) => true"),
    (FEW, "Less(Thread(..), 99) => true"),
    (BY_AXIS, "Less(Thread(axis=a), 100) if a in [0, 1, 2] => true"),
    (BY_AXIS, "Less(Thread(axis=0, kind=_, ..), 100) => true"),
    (BY_KIND, 'Less(Thread(kind=k), 100) if k in ["lane", "grid"] => true'),
    (BY_KIND, 'Less(Thread(kind=k), 100) if k + "s" == "grids" => true'),
    (BY_KIND, 'Less(Thread(kind=k), 100) if k + "" != "lane" and k == "grid" or k + "x" == "lane" => true'),
    (BY_KIND, 'Less(Thread(kind=k), const c) if c >= 100 and (if c > 100 then k else "lane") == "lane" => true'),
    (BY_KIND, 'Less(Thread(kind=k), 100) if [k, "lane"][1] == "lane" => true'),
    (APART, "Same(Slot(_), Slot(_)) => false"),
    (BY_NAME, 'Less(Thread(kind=k), 100) if k in ["lane", "grid"] => true'),
    ("axiom first: n @ Pair(_, ..) => n < 100\n", "Less(x, 100) if operator(x) == Pair => true"),
    ("axiom low: p @ Pair(-1) => p == 0\n", "Same(Pair(c), Div(c @ 255, 255)) if bits(c) == 8 => false"),
    (f"axiom long: {'Thread(), ' * 40}Slot(_) => true\n", "Same(Thread(), Thread()) => true"),
    ("axiom one: p @ Slot(1) => p > 0\n", "Less(0, Slot(2)) => true"),
    ("axiom one: p @ Slot(_) if uses(p) == 1 => p > 0\n", "Less(0, Slot(_)) => true"),
    ("axiom one: p @ Slot(n) => not known(n) or p > 0\n", "Less(0, Slot(_)) => true"),
    ("axiom two: p @ Pack(x, _) => p >= x\n", "Less(Pack(x, _...), x) => false"),
    ("axiom two: p @ Pack(x, _, _...) => p >= x\n", "Less(Pack(x), x) => false"),
    (PACKED, "Same(Pack(x, _...), Pack(x, _...)) => true"),
]


@pytest.mark.parametrize(("axioms", "rule"), NOT_PROVED, ids=[f"{i}: {row[1]}" for i, row in enumerate(NOT_PROVED)])
def test_nothing_else_is(verdict, axioms, rule):
    assert re.match("(unknown|unsupported) r: (?!it never)", verdict(f"{axioms}rule r: {rule}\n"))


DOUBTS = [
    (
        "",
        "unsupported r: `Thread` has no meaning, so it may be wrong for Less(Thread",
    ),
    (
        FEW,
        "unknown r: it does not follow from few: it may be wrong for Less(Thread(to=u8), 99: u8) if `Thread` gives 99",
    ),
    ("axiom none_: n @ Thread() => false\n", "unknown r: no value was found for u8 that fits none_"),
    ("axiom a: n @ Thread() => n < 50 and n > 2 * bits(n)\n", "unknown r: no value was found for u32 that fits a"),
    ("axiom a: n @ Thread() => n + 1\n", "unsupported r: in the axiom `a`, the claim is neither true nor false"),
    ("axiom a: n @ Thread() => n < normal(1)\n", "unsupported r: in the axiom `a`, `normal` is not translated"),
]


@pytest.mark.parametrize(("axioms", "expected"), DOUBTS)
def test_the_verdict_says_what_is_lacking(verdict, axioms, expected):
    assert verdict(axioms + "rule r: Less(Thread(), 99) => true\n").startswith(expected)


MISTAKES = [
    ("axiom a: Div(x, _) => x > 0", "this operator has a meaning, so it needs no axiom"),
    ("axiom a: const n => n > 0", "a pattern for a node must stand here"),
    ("axiom a: Thread() => n > 0", "`n`"),
    (FEW + FEW, "`few` is defined twice"),
    ("axiom few Thread() => true", "an axiom is `axiom NAME: PATTERN"),
    ("axiom a: Thread(), Slot(_)... => true", "..."),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES)
def test_mistakes(regraft, tmp_path, text, message):
    (tmp_path / "r.rules").write_text(HEADER + text)
    assert message in regraft("prove", "r.rules", cwd=tmp_path, code=1).stderr


def test_axiom_is_still_a_name(regraft, tmp_path):
    text = "option axiom = 1\nrule axiom: F(x) => axiom\naxiom a: G() => true\n" + 'test "t": F(y) => 1\n'
    (tmp_path / "r.rules").write_text(text)
    assert "1 passed" in regraft("test", tmp_path / "r.rules").stdout


def test_the_rules_about_addresses_hold_at_full_width(regraft):
    """With fewer bits than an address has, no pointer is the result of a `getelementptr`."""
    done = regraft("prove", "--strict", ROOT / "rules/llvm/objects.rules")
    assert "part_is_not_null" in done.stdout


SLIPS = [
    ("is_in_bounds(flags) and ", ""),
    ("if not is_ordinary(p) then false", "if false then false"),
    (" and is_defined(linkage)", ""),
    ("if is_ordinary(p) and is_ordinary(q)", ""),
    ("[llvm.mlir.global, llvm.func]", "[llvm.mlir.global, llvm.func, llvm.blocktag] or true"),
    ("if is_not_null(p, 6)\n    => k == 1", "if is_not_null(p, 6)\n    => k == 0"),
    ("llvm.alloca(1, elem_type", "llvm.alloca(_, elem_type"),
    ("elem_type=type, ..) and takes_room(type)", "elem_type=type, ..)"),
    ("unnamed_addr=0, ", ""),
    ("and is_final(linkage)", "and is_defined(linkage)"),
    (" and object_at(p) != object_at(q)", ""),
    ("llvm.icmp(p @ llvm.mlir.addressof(..), q,", "llvm.icmp(p, q,"),
]


@pytest.mark.slow
@pytest.mark.repetitive
@pytest.mark.parametrize(("right", "wrong"), SLIPS)
def test_a_slip_in_them_is_not_proved(regraft, tmp_path, right, wrong):
    folder = shutil.copytree(ROOT / "rules/llvm", tmp_path / "llvm")
    text = (folder / "objects.rules").read_text()
    assert text.count(right) == 1
    (folder / "objects.rules").write_text(text.replace(right, wrong))
    only = ["--only", "objects_differ", "--bits", "8"] if text.index(right) > text.index("fn has_own_address") else []
    done = regraft("prove", "--strict", "-j", "1", *only, folder / "objects.rules", code=1)
    assert re.search(r"(?m)^(unknown|unsupported) \w+: (?!it never|no value)", done.stdout)


def test_objects_of_different_address_spaces_may_have_one_address(regraft, tmp_path):
    slot = "llvm.ptrtoint(p @ llvm.alloca(1, elem_type=type, ..), to=i64)"
    rule = f"llvm.icmp({slot}, llvm.ptrtoint(unique_global(_)), predicate=0) if takes_room(type)"
    (tmp_path / "r.rules").write_text(
        f'import "llvm/addresses.rules"\nrule any: {rule} => false\nrule ours: {rule} and is_ordinary(p) => false\n'
    )
    lines = regraft("prove", tmp_path / "r.rules").stdout.splitlines()
    assert [line.split(":")[0] for line in lines] == ["unknown any", "proved ours"]


def test_a_rule_can_build_an_address(regraft, tmp_path):
    """What makes these operators integers to a proof must not make them so to the engine."""
    (tmp_path / "r.rules").write_text("""
import "llvm/addresses.rules"
rule align: llvm.alloca(n, alignment=4, ..rest) => llvm.alloca(n, alignment=16, ..rest)
test "a pointer": graph() { p: opaque("!llvm.ptr") = llvm.alloca(1, alignment=4)  return p }
    => graph() { p: opaque("!llvm.ptr") = llvm.alloca(1, alignment=16)  return p }
""")
    assert "1 passed" in regraft("test", tmp_path / "r.rules").stdout
