"""`regraft test`: what a test inside a rule file accepts, and what it does not."""

import pytest

PLAIN = """
op Add(a, b) commutative
op Load(p, align=8) impure
op Store(p, v) effect
option eager = false

pass tidy { rule neg: Neg(Neg(x)) => x }
pass extra { rule abs: Abs(x) => x }
pass other {
    rule third: Third(const c) => c / 3.0
    rule eagerly: Lazy(x) if eager => x
    rule forbid: Div(_, 0) => error("by zero")
    rule ping: Ping(x) => Pong(x)
}
pass back { rule pong: Pong(x) => Ping(x) }
pipeline default { tidy other back }
pipeline short { extra }
"""

TYPED = """
use onnx
rule twice: Add(x, x) => Mul(x, 2)
rule nothing: Sub(x, x) => 0
rule squeeze: Flatten(x, axis=0) => Unsqueeze(x, axes=[0])
"""

STORES = "graph(p) { a = Load(p) _ = Store(p, 1) b = Load(p) return a, b }"

HOLDING = [
    (PLAIN, ": Neg(Neg(x)) => x"),
    (PLAIN, ": Neg(Neg(x)), F(y, x) => x, F(y, x)"),
    (PLAIN, ": Abs(x) => unchanged"),
    (PLAIN, "(pass=extra): Abs(Neg(Neg(x))) => Neg(Neg(x))"),
    (PLAIN, "(pipeline=short): Abs(x) => x"),
    (PLAIN, "(eager=true): Lazy(x) => x"),
    (PLAIN, ": Third(1.0) => 0.333333"),
    (PLAIN, ": Third(6.0) => 2"),
    (PLAIN, ': Div(x, 0) => error("zero")'),
    (PLAIN, ": Load(p, align=8) => Load(p)"),
    (PLAIN, ": graph(a, b) { return F(Neg(Neg(b)), a) } => graph(x, y) { return F(y, x) }"),
    (PLAIN, ": graph(x, y) { a = G(y) return F(a, G(y)) } => F(G(y), G(y))"),
    (PLAIN, ": F(y, x) => graph(x, y) { return F(y, x) }"),
    (PLAIN, ": If(c, body=graph(i) { return F(i, Neg(Neg(c))) }) => If(c, body=graph(j) { return F(j, c) })"),
    (PLAIN, f": {STORES} => {STORES}"),
    (TYPED, ": Add(x: f16[2], x) => Mul(x, 2)"),
    (TYPED, ": Add(x: f16[2], x) => Mul(x, tensor(f16[], 2))"),
    (TYPED, ": Sub(x: i32[2], x) => 0"),
    (TYPED, ": Softmax(x, axis=-1) => Softmax(x)"),
    (TYPED, "(opset=11): Softmax(x, axis=1) => Softmax(x)"),
    (TYPED, "(opset=11): Flatten(x: f32[3], axis=0) => Unsqueeze(x, axes=[0])"),
    (TYPED, "(opset=13): Flatten(x: f32[3], axis=0) => Unsqueeze(x, [0])"),
]

FAILING = [
    (PLAIN, ": Neg(Neg(x)) => Neg(x)", "the result has `x` where `Neg` was expected"),
    (PLAIN, ": Add(x, y) => Add(y, x)", "the result has `x` where `y` was expected"),
    (PLAIN, ": F(x) => F(z)", "`z` is not defined"),
    (PLAIN, ": F(x) => F(x, x)", "the number of inputs of `F` is 1, not 2"),
    (PLAIN, ": F(x) => F(x), x", "the number of outputs is 1, not 2"),
    (PLAIN, ": F(x).1 => F(x)", "output 1 of a node is read, not output 0"),
    (PLAIN, ": Neg(Neg(x)) => unchanged", "a rule fired"),
    (PLAIN, ": Ping(x) => unchanged", "ping, pong"),
    (PLAIN, ": Lazy(x) => x", "fired: nothing"),
    (PLAIN, ": Lazy(x) => x", "`regraft explain"),
    (PLAIN, ": Third(1.0) => 0.333", "where `tensor(f64[], 0.333)` was expected"),
    (PLAIN, ": Third(6.0) => tensor(i64[], 2)", "where `tensor(i64[], 2)` was expected"),
    (PLAIN, ": Load(p, align=4) => Load(p)", "the attribute `align` of `Load` is `4` where `none` was expected"),
    (PLAIN, ": Div(x, 0) => x", "by zero"),
    (PLAIN, ': Div(x, 1) => error("zero")', "without an error"),
    (PLAIN, ': Div(x, 0) => error("forbid:  Div")', "another error"),
    (PLAIN, ": graph(p) { _ = Store(p, 1) return p } => p", "`Store` is not expected"),
    (PLAIN, ": graph(p) { _ = F(p) return p } => p", "`F` is not expected"),
    (PLAIN, f": {STORES} => {STORES.replace('a, b', 'b, a')}", "a different place in the order of effects"),
    (
        PLAIN,
        ": If(c, body=graph(i) { return i }) => If(c, body=graph(i) { return c })",
        "the result has `i` where `c` was expected",
    ),
    (PLAIN, "(eagre=true): x => x", "did you mean `eager`?"),
    (PLAIN, "(pass=tydi): x => x", "did you mean `tidy`?"),
    (TYPED, ": Add(x: f16[2], x) => Mul(x, tensor(f32[], 2))", "the result has `tensor(f16[], 2.0)`"),
    (TYPED, ": Sub(x: i32[2], x) => 1", "the result has `tensor(i32[2], [0, 0])`"),
    (TYPED, "(opset=13): Softmax(x, axis=1) => Softmax(x)", "the attribute `axis`"),
    (TYPED, ": Rellu(x) => unchanged", "did you mean `Relu`?"),
    (TYPED, ": Softmax(x, axsi=1) => unchanged", "did you mean `axis`?"),
]


@pytest.fixture
def run_test(regraft, tmp_path):
    def run(rules, test, code):
        (tmp_path / "my.rules").write_text(f'{rules}\ntest "it"{test}\n')
        done = regraft("test", "my.rules", code=code, cwd=tmp_path)
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize(("rules", "test"), HOLDING, ids=[case[1] for case in HOLDING])
def test_it_holds(run_test, rules, test):
    assert "1 passed" in run_test(rules, test, 0)


@pytest.mark.parametrize(("rules", "test", "message"), FAILING, ids=[case[1] for case in FAILING])
def test_it_fails_and_says_why(run_test, rules, test, message):
    assert message in run_test(rules, test, 1)


def test_a_failure_shows_its_place_and_both_sides(run_test):
    said = run_test("rule neg: Neg(Neg(x)) => x", ": F(Neg(Neg(x))) => G(x)", 1)
    assert 'my.rules:2:6: error: the test "it" failed' in said
    assert " expected: G(x)\n      got: F(x)\n    fired: neg\n" in said


def test_a_setting_without_a_value_is_an_error(regraft, tmp_path):
    (tmp_path / "a.rules").write_text('test "a name"(opset): x => x\ntest "a number"(11): x => x\n')
    result = regraft("test", tmp_path / "a.rules", code=1)
    assert result.stderr.count("a setting is written `NAME=VALUE`") == 2
