"""The rules of the set `llvm` where no proof covers them: on pointers, vectors, symbols and memory."""

import re

import pytest

PTR, FAR, VECTOR, TRUTHS = "!llvm.ptr", "!llvm.ptr<1>", "vector<2xi32>", "vector<2xi1>"
PAIR = "!llvm.struct<(i32, i32)>"
INPUTS = {"x": "i32", "y": "i32", "c": "i1", "p": PTR, "q": PTR, "v": VECTOR, "w": VECTOR, "m": TRUTHS, "big": "i128"}


def variable(name, linkage="internal", kind="i32", more="unnamed_addr = 0 : i64"):
    properties = f'global_type = {kind}, linkage = #llvm.linkage<{linkage}>, sym_name = "{name}", {more}'
    return f'"llvm.mlir.global"() <{{{properties}}}> ({{}}) : () -> ()'


SYMBOLS = {
    "g": variable("g"),
    "h": variable("h"),
    "absent": variable("absent", "extern_weak"),
    "empty": variable("empty", kind="!llvm.array<0 x i32>"),
    "merged": variable("merged", more="constant, unnamed_addr = 2 : i64, value = 7 : i32"),
    "weak": variable("weak", "weak", more="constant, value = 7 : i32"),
    "foreign": variable("foreign", more="constant, externally_initialized, value = 7 : i32"),
    "twin": '"llvm.mlir.alias"() <{linkage = #llvm.linkage<internal>, sym_name = "twin"}> ({}) : () -> ()',
}
START = [
    *(f"{name}: {PTR} = mlir.addressof() global_name = @{name}" for name in SYMBOLS),
    "zero: i32 = mlir.constant() value = 0 : i32",
    "one: i32 = mlir.constant() value = 1 : i32",
    "yes: i1 = mlir.constant() value = true",
    f"null: {PTR} = mlir.zero()",
    f"slot: {PTR} = alloca(one) elem_type = i32",
    f"other: {PTR} = alloca(one) elem_type = i32",
]


def generic(line, types):
    """`NAME: TYPE = OPERATOR(INPUTS) PROPERTIES` in generic form. It adds the result to `types`."""
    name, kind, op, inputs, properties = re.fullmatch(r"(?:(\w+): (.*?) = )?([\w.]+)\((.*?)\) ?(.*)", line).groups()
    names = re.findall(r"\w+", inputs)
    types[name] = kind
    call = f'"llvm.{op}"({", ".join(f"%{each}" for each in names)})' + (f" <{{{properties}}}>" if properties else "")
    return f"{f'%{name} = ' if name else ''}{call} : ({', '.join(types[each] for each in names)}) -> ({kind or ''})"


def module_of(body):
    types = dict(INPUTS)
    lines = [generic(line.strip(), types) for line in [*START, *body.split(";")]]
    header = ", ".join(f"%{name}: {kind}" for name, kind in INPUTS.items())
    function = ['"llvm.func"() ({', f"^0({header}):", *lines, "}) : () -> ()"]
    return "\n".join(['"builtin.module"() ({', *SYMBOLS.values(), *function, "}) : () -> ()"])


def equal(a, b):
    return f"r: i1 = icmp({a}, {b}) predicate = 0 : i64; return(r)"


def element(base, flags):
    return (
        f"e: {PTR} = getelementptr({base}, x) noWrapFlags = {flags} : i32, rawConstantIndices = array<i32: -2147483648>"
    )


def reload(between, address="g", flags=""):
    return f"store(x, {address}); {between}; r: i32 = load({address}) {flags}; return(r)"


# What each case is about, its body, and the operators that must be left of it.
CASES = [
    ("a global is not null", equal("g", "null"), ""),
    ("nor is a stack slot", equal("null", "slot"), ""),
    ("an extern_weak one may be", equal("absent", "null"), "icmp"),
    ("an alias may be anything", equal("twin", "null"), "icmp"),
    ("an element in bounds is not null", f"{element('g', 3)}; {equal('e', 'null')}", ""),
    ("one out of bounds may be", f"{element('g', 0)}; {equal('e', 'null')}", "getelementptr icmp"),
    (
        "so may a slot in another address space",
        f"a: {FAR} = alloca(one) elem_type = i32; n: {FAR} = mlir.zero(); {equal('a', 'n')}",
        "icmp",
    ),
    ("two globals differ", equal("g", "h"), ""),
    ("so do a slot and a global", equal("slot", "g"), ""),
    ("but not an alias", equal("g", "twin"), "icmp"),
    ("nor an empty global", equal("g", "empty"), "icmp"),
    ("nor one without an address of its own", equal("g", "merged"), "icmp"),
    ("nor two slots", equal("slot", "other"), "icmp"),
    ("nor the end of one and the start of another", f"{element('g', 3)}; {equal('e', 'h')}", "getelementptr icmp"),
    (
        "equal pointers are not exchanged",
        f"t: i1 = icmp(p, q) predicate = 0 : i64; r: {PTR} = select(t, p, q); return(r)",
        "icmp select",
    ),
    (
        "nor is a pointer that has been a number",
        f"n: i64 = ptrtoint(p); r: {PTR} = inttoptr(n); return(r)",
        "ptrtoint inttoptr",
    ),
    (
        "pointers are compared the other way",
        "t: i1 = icmp(p, q) predicate = 0 : i64; r: i1 = xor(t, yes); return(r)",
        "icmp",
    ),
    ("and chosen the other way", f"n: i1 = xor(c, yes); r: {PTR} = select(n, p, q); return(r)", "select"),
    ("a vector is no truth value", f"r: {TRUTHS} = icmp(v, v) predicate = 0 : i64; return(r)", "icmp"),
    ("nor 0", f"r: {VECTOR} = sub(v, v); return(r)", "sub"),
    ("its lanes obey the algebra", f"a: {VECTOR} = add(v, w); r: {VECTOR} = sub(a, w); return(r)", ""),
    ("a choice by lanes", f"a: {VECTOR} = select(m, v, w); r: {VECTOR} = select(m, a, w); return(r)", "select"),
    ("a wide integer keeps its type", "a: i64 = zext(x); r: i128 = zext(a); return(r)", "zext zext"),
    ("and is not known to be small", "a: i32 = trunc(big); r: i64 = sext(a); return(r)", "trunc sext"),
    ("a way through a wide integer", "a: i128 = zext(x); r: i16 = trunc(a); return(r)", "trunc"),
    ("freeze stays", "u: i32 = mlir.undef(); r: i32 = freeze(u); return(r)", "freeze"),
    ("undef is not the other side", "u: i32 = mlir.undef(); r: i32 = select(c, u, x); return(r)", "select"),
    (
        "fast-math flags",
        "a: f32 = sitofp(x); b: f32 = fneg(a) fastmathFlags = #llvm.fastmath<nnan>; r: f32 = fneg(b); return(r)",
        "sitofp fneg fneg",
    ),
    (
        "a field of a structure",
        f"u: {PAIR} = mlir.undef(); a: {PAIR} = insertvalue(u, x) position = array<i64: 0>;"
        f"b: {PAIR} = insertvalue(a, y) position = array<i64: 1>;"
        "r: i32 = extractvalue(b) position = array<i64: 0>; return(r)",
        "",
    ),
    ("a store to another global", reload("store(y, h)"), "store store"),
    ("to an element of one", reload(f"{element('h', 0)}; store(y, e)"), "store getelementptr store"),
    ("to an element of the same", reload(f"{element('g', 3)}; store(y, e)"), "store getelementptr store load"),
    ("to an alias", reload("store(y, twin)"), "store store load"),
    ("through a pointer", reload("store(y, p)"), "store store load"),
    ("of another width", reload("store(c, g)"), "store store load"),
    ("a call", reload("call()"), "store call load"),
    ("a fence", reload("fence() ordering = 4 : i64"), "store fence load"),
    ("an atomic load", reload("a: i32 = load(h) ordering = 4 : i64"), "store load load"),
    ("debug information", reload("intr.dbg.value(x)"), "store intr.dbg.value"),
    ("a volatile load stays", reload("intr.dbg.value(x)", flags="volatile_"), "store intr.dbg.value load"),
    ("even if it is unused", "a: i32 = load(p) volatile_; b: i32 = load(q); return()", "load"),
    ("a load of another type", "store(x, p); r: f32 = load(p); return(r)", "store load"),
    ("a volatile store is not overwritten", "store(x, p) volatile_; store(y, p); return()", "store store"),
    ("nor one that may be read", "store(x, g); r: i32 = load(p); store(y, g); return(r)", "store load store"),
    ("but one that is not", "store(x, g); r: i32 = load(h); store(y, g); return(r)", "load store"),
    ("a store of what is there", "a: i32 = load(p); store(a, p); return()", ""),
    ("a constant", "r: i32 = load(merged); return(r)", ""),
    ("that another file may replace", "r: i32 = load(weak); return(r)", "load"),
    ("or set", "r: i32 = load(foreign); return(r)", "load"),
    ("or that is read as another type", "r: i8 = load(merged); return(r)", "load"),
    (
        "a slot that is only written",
        f"intr.lifetime.start(slot); {element('slot', 3)}; store(x, e);"
        "intr.memcpy(slot, p, x) isVolatile = false; call(); return()",
        "call",
    ),
    ("one whose address escapes", "store(slot, p); store(x, slot); call(); return()", "store store call"),
    ("one that is copied", "store(x, slot); intr.memcpy(p, slot, x) isVolatile = false; return()", "store intr.memcpy"),
    ("a volatile fill", "intr.memset(slot, c, x) isVolatile = true; return()", "intr.memset"),
    ("a frame ends", "call(slot); store(x, slot); store(x, g); return()", "call store"),
]


@pytest.mark.parametrize(("body", "left"), [case[1:] for case in CASES], ids=[case[0] for case in CASES])
def test_what_is_left(regraft, body, left):
    done = regraft("run", "-q", "-r", "llvm", "-", input=module_of(body))
    operators = re.findall(r'"llvm\.(?!mlir\.|func|alloca|return)([\w.]+)"', done.stdout)
    assert (operators, done.stderr) == (left.split(), "")


def test_a_switch_with_too_many_cases_to_read_is_not_folded(regraft):
    def rewritten(count):
        properties = f"case_values = dense<{list(range(count))}> : vector<{count}xi32>"
        text = f"""
            "llvm.func"() ({{
              %c = "llvm.mlir.constant"() <{{value = 5 : i32}}> : () -> i32
              "llvm.switch"(%c)[^default{", ^case" * count}] <{{{properties}}}> : (i32) -> ()
            ^default:
              "llvm.unreachable"() : () -> ()
            ^case:
              "llvm.return"() : () -> ()
            }}) : () -> ()"""
        done = regraft("run", "-q", "-r", "llvm", "-", input=text)
        return re.findall(r'"llvm\.(switch|unreachable|return)', done.stdout), done.stderr

    assert rewritten(1024) == (["return"], "")
    assert rewritten(1025) == (["switch", "unreachable", "return"], "")
