"""What rules may do to compiler IR, and how their results are spelt."""

import pytest


@pytest.fixture
def run(regraft, tmp_path):
    def rewrite(rules, *lines, command=("run", "--status"), code=0):
        (tmp_path / "my.rules").write_text(rules)
        (tmp_path / "in.mlir").write_text('"f"() ({\n' + "\n".join(lines) + "\n}) : () -> ()\n")
        return regraft(*command, "-r", "my.rules", "in.mlir", cwd=tmp_path, code=code)

    return rewrite


CSE = "op t.neg(x)  op t.make(k=0)  op t.loop(regions=[]) effect  op t.func(regions=[]) effect isolated  pass p { cse }"
NEG = '= "t.neg"(%x) : (i8) -> i8'


def use(*names, kind="i8"):
    return f'"t.use"({", ".join(names)}) : ({", ".join([kind] * len(names))}) -> ()'


DIAMOND = [
    "^0(%x: i8):",
    '"t.if"()[^a, ^b] : () -> ()',
    "^a:",
    f"%a {NEG}",
    use("%a"),
    '"t.br"()[^b] : () -> ()',
    "^b:",
]


def test_cse_needs_dominance(run):
    assert run(CSE, *DIAMOND, f"%b {NEG}", use("%b")).stdout.count("t.neg") == 2
    above = [DIAMOND[0], f"%top {NEG}", use("%top"), *DIAMOND[1:]]
    assert run(CSE, *above, f"%b {NEG}", use("%b")).stdout.count("t.neg") == 1


@pytest.mark.parametrize(("owner", "count"), [("t.loop", 1), ("t.func", 2), ("t.undeclared", 2)])
def test_cse_enters_a_region_unless_it_is_isolated(run, owner, count):
    make = '= "t.make"() : () -> i8'
    done = run(CSE, f"%a {make}", use("%a"), f'"{owner}"() ({{', f"%b {make}", use("%b"), "}) : () -> ()")
    assert done.stdout.count("t.make") == count


def test_cse_tells_types_apart(run):
    kinds = ["!a.ptr", "!b.ptr", "f32", "tensor<f32>", "tensor<?xf32>", "tensor<1xf32>", "i64", "index", "si64"]
    lines = [f'%v{i} = "t.make"() : () -> {kind}\n{use(f"%v{i}", kind=kind)}' for i, kind in enumerate(kinds)]
    constants = [("1.0", "f32"), ("dense<1.0>", "tensor<f32>"), ("1", "i64"), ("1", "index")]
    lines += [
        f'%c{i} = "t.constant"() {{value = {text} : {kind}}} : () -> {kind}\n{use(f"%c{i}", kind=kind)}'
        for i, (text, kind) in enumerate(constants)
    ]
    done = run(CSE, *lines)
    assert (done.stdout.count("t.make"), done.stdout.count("t.constant")) == (len(kinds), len(constants))


def test_an_undeclared_operator_is_an_effect(run):
    assert run("pass p { cse dce }", "^0(%x: i8):", f"%a {NEG}", f"%b {NEG}").stdout.count("t.neg") == 2


def test_patterns_see_across_blocks_and_regions(run):
    inner = ['"t.any"() ({', '%b = "t.neg"(%a) : (i8) -> i8', use("%b"), "}) : () -> ()"]
    done = run(
        "op t.neg(x)  rule r: t.neg(t.neg(x)) => x",
        "^0(%x: i8):",
        f"%a {NEG}",
        '"t.br"()[^a] : () -> ()',
        "^a:",
        *inner,
    )
    assert "t.neg" not in done.stdout
    assert use("%x") in done.stdout


PAIR = "op t.neg(x)  op t.div(x, to=none)  rule r: t.neg(x), t.div(x) => t.neg(t.div(x, to=i8)), t.neg(x)"
DIV = '%d = "t.div"(%x) : (i8) -> i8'
BRANCHES = "op t.br(xs..., successors=[]) branch  op t.neg(x)  "


@pytest.mark.parametrize(
    ("rules", "lines", "reason"),
    [
        (PAIR, ["^0(%x: i8):", f"%a {NEG}", use("%a"), DIV, use("%d")], "before an effect that it followed"),
        (PAIR, [*DIAMOND, DIV, use("%d")], "different blocks"),
        ("op t.neg(x)  rule r: t.div(x) => users(x)[0]", [*DIAMOND, DIV, use("%d")], "does not dominate"),
        ("rule r: t.br(..) => none", [*DIAMOND, use("%x")], "would not end with a terminator"),
        (
            BRANCHES
            + "rule r: t.br(..) if previous_effect(previous_effect(self)) is t.if(successors=[a, _])"
            + " => t.br(successors=[a])",
            [*DIAMOND, use("%x")],
            "a successor that the root does not have",
        ),
        (BRANCHES + "rule r: t.br(successors=s) => t.br(1, successors=s)", [*DIAMOND, use("%x")], "passes more values"),
        ("rule r: t.br(successors=s) => t.br(other=s)", [*DIAMOND, use("%x")], "a block can stand only in"),
        ("op t.neg(x)  op t.a(x)  rule r: t.neg(x) => t.a(t.a(x))", [*DIAMOND, use("%x")], "give it `to=TYPE`"),
        (
            "rule r: t.cast(x) => x",
            ["^0(%x: tensor<4xf32>):", '%y = "t.cast"(%x) : (tensor<4xf32>) -> tensor<?xf32>'],
            "the type would change",
        ),
    ],
    ids=lambda case: case[-30:] if isinstance(case, str) else "",
)
def test_refusals(run, rules, lines, reason):
    assert reason in run(rules, *lines).stderr


FUNCTION = [
    "^0(%x: i8):",
    '%l = "t.load"(%x) : (i8) -> i8',
    '"t.store"(%l) : (i8) -> ()',
    '"t.return"(%x) : (i8) -> ()',
]
INVOKE = ["^0(%x: i8):", '%r = "t.invoke"(%x)[^a] : (i8) -> i8', "^a:"]
JUMP = BRANCHES + "rule r: t.invoke(_, successors=s) => t.br(successors=s)"


@pytest.mark.parametrize(
    ("rules", "lines", "reason"),
    [
        (
            "rule r: t.load(_) => previous_effect(self)",
            [FUNCTION[0], '"t.store"(%x) : (i8) -> ()', *FUNCTION[1:]],
            "its replacement has no result",
        ),
        ("rule r: t.load(x) => t.store(x)", FUNCTION, "its replacement has no result"),
        (JUMP, [*INVOKE, use("%r")], "its replacement has no result"),
        ("rule r: t.return(_) => none", FUNCTION, "would not end with a terminator"),
        ("rule r: t.return(x) => x", FUNCTION, "would not end with a terminator"),
        (
            "rule r: t.load(x) => t.load(t.compare(x, x), x)",
            ["^0(%x: i8, %b: i1):", '%c = "t.compare"(%b, %b) : (i1, i1) -> i1', *FUNCTION[1:]],
            "give it `to=TYPE`",
        ),
        (
            "op t.run(x, regions=[])  op t.yield(x) returns  rule r: t.run(x, regions=[body]) => inline(body, x)",
            [
                "^0(%x: i8):",
                '%r = "t.run"(%x) ({',
                "^0(%y: i1):",
                '"t.yield"(%x) : (i8) -> ()',
                "}) : (i8) -> i8",
                use("%r"),
            ],
            "argument 1 does not have the type",
        ),
    ],
    ids=lambda case: case[-30:] if isinstance(case, str) else "",
)
def test_results_and_terminators_are_kept(run, rules, lines, reason):
    assert reason in run(rules, *lines).stderr


def test_a_branch_gets_no_result_from_its_root(run):
    assert '  "t.br"()[^a] : () -> ()\n' in run(JUMP, *INVOKE, use("%x")).stdout


def test_cse_tells_the_spellings_of_attributes_apart(run):
    values = ["1 : i32", "1 : i64", "true", '"@a"', "@a", "array<i32: 1>", "[1]", "1.0 : f32", "1.0 : f64"]
    lines = [f'%v{i} = "t.make"() {{k = {value}}} : () -> i8\n{use(f"%v{i}")}' for i, value in enumerate(values * 2)]
    assert run(CSE, *lines).stdout.count("t.make") == len(values)


@pytest.mark.parametrize("other", ["1.0 : f16", "1 : i8"])
def test_a_copied_float_keeps_its_value(run, other):
    lines = [f'"t.{op}"() {{k = {k}}} : () -> ()' for op, k in [("new", other), ("old", "1234.5678 : f64")]]
    assert '"t.new"() {k = 1234.5678 : f64}' in run("rule r: t.old(k=k) => t.new(k=k)", *lines).stdout


def test_an_attribute_has_the_type_that_it_had_in_the_root(run):
    lines = [f'"t.clamp"() {{k = {k}}} : () -> ()' for k in ["1 : i8", "2.0 : f32"]]
    assert "{k = 4.0 : f32}" in run("rule r: t.clamp(k=2.0) => t.clamp(k=4.0)", *lines).stdout


def test_what_the_file_does_not_show_is_spelt_out(run):
    rules = "op t.if(c, xs..., successors=[]) branch  op t.less(x, predicate=0, to=none)  "
    rules += "rule r: t.old(x, successors=s) => t.if(t.less(x, to=i1), successors=s)"
    written = run(rules, DIAMOND[0], '"t.old"(%x)[^a, ^b] : (i8) -> ()', *DIAMOND[2:], use("%x")).stdout
    assert '"t.less"(%x) {predicate = 0 : i64}' in written
    assert "{operand_segment_sizes = array<i32: 1, 0, 0>}" in written  # as it was called before MLIR had properties


def test_a_constant_for_one_dtype_is_not_used_for_another(run):
    lines = ["^0(%x: i8):", '%b = "t.bool.constant"() {value = true} : () -> i1', f"%a {NEG}", use("%a")]
    assert '"arith.constant"() {value = 0 : i8}' in run("rule r: t.neg(_) => 0", *lines).stdout
    unsigned = [line.replace("i8", "ui8") for line in lines]
    assert "which operator a constant of `u8` has" in run("rule r: t.neg(_) => 0", *unsigned, code=1).stderr


def test_dead_code_that_reads_ahead_is_dropped(run):
    dead = ["^a:", use("%late"), '"t.br"()[^b] : () -> ()', "^b:", f"%late {NEG}", '"t.br"()[^a] : () -> ()']
    done = run(
        BRANCHES + "pass p { simplify_blocks }", "^0(%x: i8):", use("%x"), *dead, command=("run", "--check-each")
    )
    assert done.stdout.splitlines()[1:-1] == ["^0(%x: i8):", "  " + use("%x")]


def test_a_folded_argument_is_not_called_wrong(run):
    lines = ['%k = "t.constant"() {value = 7 : i8} : () -> i8', '"t.br"(%k)[^a] : (i8) -> ()', "^a(%x: i8):"]
    rules = "op t.br(xs..., successors=[]) branch  op t.neg(x: i8) -> i8 = -x  pass p { fold }"
    assert "value = -7" in run(rules, *lines, f"%a {NEG}", use("%a"), command=("run", "--verify")).stdout


@pytest.mark.parametrize("flags", [("--outputs", "a"), ("--rename", "x=y"), ("--input-shape", "x=1")], ids=" ".join)
def test_surgery_is_refused(run, flags):
    assert "cannot be cut, renamed or resized" in run("pass p {}", use(), command=("run", *flags), code=2).stderr


def test_a_node_that_does_not_fit_its_types_is_left_alone(run):
    rules = "op t.add(a: i8, b: i8) -> i8 = a + b  rule r: t.add(x, x) => x"
    for kind, is_matched in [("i8", True), ("i24", False), ("tensor<2xi8>", False), ("tensor<i8>", False)]:
        done = run(
            rules, f"^0(%x: {kind}):", f'%y = "t.add"(%x, %x) : ({kind}, {kind}) -> {kind}', use("%y", kind=kind)
        )
        assert ("t.add" not in done.stdout) == is_matched


def test_new_nodes_are_spelt_as_the_file_spells_such_things(run):
    rules = """
        op t.new(x, bits=tensor(i16[], 7), exact=false, off=false, to=none)
        rule r:
            t.old(x, n=n, eps=e, perm=p, old=o, names=s, kind=k, ..rest) if n == 1 and k == "#t.kind<a>"
            => t.old(t.new(x, exact=true, off=false, to=opaque("!t.ptr")), n=n + 1, eps=e * 2, perm=reversed(p),
                     old=reversed(o), names=s + ["b\\n"], kind="#t.kind<b>", fresh=[1.5], to=i8, ..rest)
    """
    properties = "n = 1 : i32, eps = 5.0e-10 : f32, perm = array<i32: 0, 1>, old = dense<[3, 4]> : tensor<2xi64>"
    others = 'names = ["a"], kind = #t.kind<a>, t.kept = 1 : ui8'
    old = f'%y = "t.old"(%x) <{{{properties}}}> {{{others}}} : (i8) -> i8 loc("a":1:2)'
    lines = run(rules, "^0(%x: i8):", "// why", old, use("%y")).stdout.splitlines()
    assert lines[2:5] == [
        "  // why",
        '  %1 = "t.new"(%x) <{exact, bits = 7 : i16}> : (i8) -> !t.ptr loc("a":1:2)',
        '  %y = "t.old"(%1) <{n = 2 : i32, eps = 1.0e-9 : f32, perm = array<i32: 1, 0>,'
        " old = dense<[4, 3]> : tensor<2xi64>, fresh = array<f64: 1.5>}>"
        ' {names = ["a", "b\\0A"], kind = #t.kind<b>, t.kept = 1 : ui8} : (!t.ptr) -> i8 loc("a":1:2)',
    ]


@pytest.mark.parametrize(
    ("op", "kind", "result", "constant"),
    [
        ("llvm.x", "i8", "255", '"llvm.mlir.constant"() {value = -1 : i8} : () -> i8'),
        ("arith.x", "i1", "1", '"arith.constant"() {value = true} : () -> i1'),
        ("arith.x", "index", "3", '"arith.constant"() {value = 3 : index} : () -> index'),
        ("comb.x", "ui4", "15", '"hw.constant"() {value = 15 : ui4} : () -> ui4'),
        ("t.x", "f16", "-inf", '"arith.constant"() {value = 0xFC00 : f16} : () -> f16'),
        (
            "stablehlo.x",
            "tensor<f32>",
            "2",
            '"stablehlo.constant"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>',
        ),
        ("tosa.x", "tensor<2x3xf32>", "0.5", '"tosa.const"() {values = dense<0.5> : tensor<2x3xf32>}'),
        (
            "t.x",
            "tensor<2x2xi8>",
            "tensor(i8[2, 2], [1, 2, 3, 4])",
            "{value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>}",
        ),
    ],
)
def test_new_constants(run, op, kind, result, constant):
    lines = [f"^0(%x: {kind}):", f'%y = "{op}"(%x) : ({kind}) -> {kind}', use("%y", kind=kind)]
    assert constant in run(f"rule r: {op}(x) => {op}(x, {result})", *lines).stdout
    assert constant in run(f"rule r: {op}(_) => {result}", *lines).stdout


@pytest.mark.parametrize(
    ("value", "kind", "elements"),
    [
        ("200 : i8", "i8", [-56]),
        ("0x3F800000 : f32", "f32", [1.0]),
        ("dense<true> : tensor<2xi1>", "tensor<2xi1>", [-1, -1]),
        ('dense<"0x01000200"> : tensor<2xi16>', "tensor<2xi16>", [1, 2]),
        ("dense<[[1.5], [-2.0]]> : tensor<2x1xbf16>", "tensor<2x1xbf16>", [1.5, -2.0]),
    ],
)
def test_constants_are_read(run, value, kind, elements):
    rules = f"rule r: t.use(const c) if (if rank(c) == 0 then [value(c)] else value(c)) == {elements} => t.seen(c)"
    assert (
        "t.seen" in run(rules, f'%c = "t.constant"() {{value = {value}}} : () -> {kind}', use("%c", kind=kind)).stdout
    )


def test_a_copied_region_keeps_its_blocks(run):
    body = ['"t.old"() ({', *DIAMOND[1:], use("%x"), "}) : () -> ()"]
    before = run("pass p {}", DIAMOND[0], *body).stdout
    after = run("rule r: t.old(..attrs) => t.new(..attrs)", DIAMOND[0], *body, command=("run", "--check-each")).stdout
    assert after == before.replace("t.old", "t.new")


def test_a_cycle_with_nothing_in_it_is_refused(run):
    done = run("rule r: t.wire(x) => x", '%a = "t.wire"(%a) : (i8) -> i8', use("%a"), code=1)
    assert "a value is defined as itself" in done.stderr


def test_passes_for_models_are_refused(run):
    assert "`order_nodes` does not work on compiler IR" in run("pass p { order_nodes }", use(), code=1).stderr


FOLD = (
    BRANCHES + "rule taken: t.if(successors=[_, b]) => t.br(successors=[b])  pipeline default { taken simplify_blocks }"
)


def test_tools_show_blocks(run, tmp_path):
    lines = [*DIAMOND, use("%x")]
    assert "^a" in run(FOLD, *lines, command=("show", "--to", "dot")).stdout
    run(FOLD, *lines, command=("run", "--trace", "trace.jsonl"))
    assert '"block":"^0"' in (tmp_path / "trace.jsonl").read_text()
    assert "successors=[^a, ^b]" in (tmp_path / "trace.jsonl").read_text()


TYPED = """
type s, t = i1 | i8
op t.less(a: t, b: t) -> i1
op t.more(a: t, b: t) -> i1
op t.pick(c: i1, a: t, b: t) -> t
op t.widen(a: s) -> t if bits(s) < bits(t)
"""


@pytest.mark.parametrize(
    ("kind", "truth", "result", "written"),
    [
        ("!t.ptr", "i1", "t.more(b, a)", '"t.more"(%b, %a) : (!t.ptr, !t.ptr) -> i1'),
        ("vector<2xi8>", "vector<2xi1>", "t.more(b, a)", None),
        ("!t.ptr", "i1", "t.more(t.pick(c, b, a), a)", '"t.pick"(%c, %b, %a) : (i1, !t.ptr, !t.ptr) -> !t.ptr'),
        ("!t.ptr", "i1", "t.more(a, 0)", None),
        ("!t.ptr", "i1", "t.more(a, c)", None),
        ("!t.ptr", "i1", "t.more(c, a)", None),
        ("!t.ptr", "i1", "t.pick(t.more(a, b), c, c)", None),
        ("!t.ptr", "i1", "t.more(t.widen(a, to=i8), 0)", None),
    ],
)
def test_a_typed_operator_may_read_opaque_values(run, kind, truth, result, written):
    done = run(
        TYPED + f"rule r: t.less(a, b) let c = graph_inputs(self)[2] => {result}",
        f"^0(%a: {kind}, %b: {kind}, %c: i1):",
        f'%r = "t.less"(%a, %b) : ({kind}, {kind}) -> {truth}',
        use("%r", kind=truth),
    )
    assert (written or '"t.less"(%a, %b)') in done.stdout


@pytest.mark.parametrize(
    ("reference", "size"), [("@a", 3), ('@"b.c"', 2), ("@late", 5), ("@missing", None), ('"a"', None)]
)
def test_a_symbol_is_found_in_the_nearest_region(run, reference, size):
    rules = """
        rule rename: t.old(size=n) => t.global(size=n, sym_name="late")
        rule size: t.size(of=name) if symbol(self, name) is t.global(size=n, ..) => n
    """
    done = run(
        rules,
        '"t.global"() {sym_name = "a", size = 1} : () -> ()',
        '"t.global"() {sym_name = "b.c", size = 2} : () -> ()',
        '"t.module"() ({',
        f'%n = "t.size"() {{of = {reference}}} : () -> i8',
        use("%n"),
        '"t.global"() {sym_name = "a", size = 3} : () -> ()',
        '"t.old"() {size = 5} : () -> ()',
        "}) : () -> ()",
    )
    assert (f"value = {size} : i8" if size else "t.size") in done.stdout


def test_values_are_found_by_their_names_in_the_file(run):
    lines = [*DIAMOND[:-1], "^b(%1: i8):", '%2 = "t.neg"(%1) : (i8) -> i8', use("%2")]
    assert "%2: i8[] = `t.neg`(%1), in ^b" in run("pass p {}", *lines, command=("explain", "--node", "%2")).stdout
    assert "%1: i8[], an argument of ^b" in run("pass p {}", *lines, command=("explain", "--node", "%1")).stdout


def test_rules_and_simplify_blocks_take_turns_in_one_pass(run):
    rules = """
        op t.neg(x)  op t.br(xs..., successors=[]) branch  op t.if(c, xs..., successors=[]) branch
        pass p {
            simplify_blocks
            rule taken: t.if(1, x, _, successors=[yes, _]) => t.br(x, successors=[yes])
            rule twice: t.neg(t.neg(x)) => x
        }
    """
    branch = ['%c = "t.constant"() {value = 1 : i8} : () -> i8', '"t.if"(%c, %a, %x)[^a, ^a] : (i8, i8, i8) -> ()']
    done = run(rules, "^0(%x: i8):", f"%a {NEG}", *branch, "^a(%y: i8):", '%b = "t.neg"(%y) : (i8) -> i8', use("%b"))
    assert "t.neg" not in done.stdout
    assert use("%x") in done.stdout


@pytest.mark.parametrize(
    ("condition", "other"),
    [
        ('symbol(self, "@g") is t.func(regions=[body], ..) and len(nodes(body)) == 1', "rule r: t.work() => none"),
        ('known(symbol(self, "@late"))', 'rule r: t.old() => t.new(sym_name="late")'),
    ],
)
def test_a_change_elsewhere_brings_a_pass_back_to_a_function(run, condition, other):
    rules = f"""
        op t.func(regions=[]) effect isolated
        rule waits: t.wait() if {condition} => none
        {other}
    """
    end = '"t.return"() : () -> ()'
    waiting = ['"t.func"() ({', '"t.wait"() : () -> ()', end, "}) : () -> ()"]
    working = ['"t.func"() ({', '"t.work"() : () -> ()', end, '}) {sym_name = "g"} : () -> ()']
    assert "t.wait" not in run(rules, *waiting, *working, '"t.old"() : () -> ()', end).stdout


@pytest.mark.parametrize(("distance", "is_found"), [(1000, True), (1001, False)])
def test_the_search_for_an_effect_is_bounded(run, distance, is_found):
    chain = [f'%v{i + 1} = "t.neg"(%v{i}) : (i8) -> i8' for i in range(distance - 1)]
    rules = "op t.neg(x)  rule r: t.use(x) if previous_effect(self) is t.first() => t.last(x)"
    done = run(rules, "^0(%v0: i8):", '"t.first"() : () -> ()', *chain, use(f"%v{distance - 1}"))
    assert ("t.last" in done.stdout) == is_found


def test_a_block_whose_address_is_taken_stays(run):
    lines = [
        '"t.br"()[^a] : () -> ()',
        "^a:",
        '"t.end"() : () -> ()',
        "^b:",
        '"t.tag"() : () -> ()',
        '"t.end"() : () -> ()',
    ]
    rules = "op t.br(successors=[]) branch  op t.tag() {}  pass p {{ simplify_blocks }}"
    assert "t.tag" not in run(rules.format("effect"), *lines).stdout
    assert "t.tag" in run(rules.format("addressed"), *lines).stdout


def test_rules_of_another_dialect_are_refused(run):
    assert "the rules are for the dialect `onnx`" in run("use onnx  pass p { cse }", use(), code=2).stderr
