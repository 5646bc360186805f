"""Planted conflicts. Each names exactly the rules that are to blame, and a term on which a run shows the fault."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Planted:
    name: str
    kind: str
    culprits: str
    rules: str
    term: str = ""


# They fire beside the culprits, and are never to blame.
BYSTANDERS = "rule unwrap: Wrap(x) => x\nrule peel: Count(Succ(n)) => Count(n)\n"

TWO_PASSES = "pass p { rule a: F(x) => G(x) }\npass q { rule b: G(x) => F(x) }\n"

LOOPS = [
    Planted("a swap", "cycle", "a", "rule a: Pair(x, y) => Pair(y, x)", "Pair(p, q)"),
    Planted("a rotation", "cycle", "a", "rule a: T(x, y, z) => T(y, z, x)", "T(p, q, r)"),
    Planted("a counter that wraps", "cycle", "a", "rule a: F(const n) => F((n + 1) % 5)", "F(0)"),
    Planted("two rules", "cycle", "a b", "rule a: Sub(x, y) => Add(x, Neg(y))\nrule b: Add(x, Neg(y)) => Sub(x, y)",
            "Sub(p, q)"),
    Planted("three rules", "cycle", "a b c", "rule a: F(x) => G(x)\nrule b: G(x) => H(x)\nrule c: H(x) => F(x)",
            "F(p)"),
    Planted("four rules", "cycle", "a b c d",
            "rule a: F(x) => G(x)\nrule b: G(x) => H(x)\nrule c: H(x) => K(x)\nrule d: K(x) => F(x)", "F(p)"),
    Planted("a way in", "cycle", "a b", "rule entry: E(x) => F(x)\nrule a: F(x) => G(x)\nrule b: G(x) => F(x)", "E(p)"),
    Planted("two levels", "cycle", "a b", "rule a: F(G(x)) => F(H(x))\nrule b: H(x) => G(x)", "F(G(p))"),
    Planted("only on a narrower term", "cycle", "a b", "rule a: F(x, One) => G(x, One)\nrule b: G(Two, y) => F(Two, y)",
            "F(Two, One)"),
    Planted("only on large numbers", "cycle", "a b",
            "rule a: F(const n) => G(n) if n > 5\nrule b: G(const n) => F(n) if n > 100", "F(200)"),
    Planted("through commuting", "cycle", "a b",
            "op Add(a, b) commutative\nrule a: Twice(x) => Add(One, x)\nrule b: Add(x, One) => Twice(x)", "Twice(p)"),
    Planted("rule-first", "cycle", "a b",
            "pass p(order=rule_first) { rule a: F(x) => G(x)\nrule b: G(x) => F(x) }", "Both(F(F(p)), G(q))"),
    Planted("across two passes", "cycle", "a b", TWO_PASSES + "pipeline default { repeat { my p q } }", "F(p)"),
    Planted("across three passes", "cycle", "a b c",
            "pass p { rule a: F(x) => G(x) }\npass q { rule b: G(x) => H(x) }\npass r { rule c: H(x) => F(x) }\n"
            "pipeline inner { q r }\npipeline default { repeat { my p inner } }", "F(p)"),
    Planted("inside normal", "cycle", "a b",
            "rule ask: Ask(x) => x if normal(F(x)) == True\nrule a: F(x) => G(x)\nrule b: G(x) => F(x)", "Ask(p)"),
    Planted("growth below", "growth", "a", "rule a: F(x) => F(S(x))", "F(p)"),
    Planted("growth above", "growth", "a", "rule a: F(x) => S(F(x))", "F(p)"),
    Planted("growth by two rules", "growth", "a b", "rule a: F(x) => G(S(x))\nrule b: G(x) => F(x)", "F(p)"),
    Planted("growth with litter", "growth", "a", "rule a: F(x) => Cons(Wrap(x), F(S(x)))", "F(p)"),
    Planted("growth by iterations", "growth", "a",
            "pass p(once=true) { rule a: F(x) => F(S(x)) }\npipeline default { repeat { my p } }", "F(p)"),
]  # fmt: skip

CLASHES = [
    Planted("general first", "shadow", "a b", "rule a: Mul(x, y) => Prod(x, y)\nrule b: Mul(x, 1) => x"),
    Planted("a copy", "shadow", "a b", "rule a: Neg(Neg(x)) => x\nrule b: Neg(Neg(y)) => y"),
    Planted("commuted", "shadow", "a b", "op Add(a, b) commutative\nrule a: Add(x, 0) => x\nrule b: Add(0, y) => y"),
    Planted("an alternative", "shadow", "a b", "rule a: F(x) | G(x) => H(x)\nrule b: G(K(x)) => x"),
    Planted("two together", "shadow", "a b c", "rule a: F(x) => x\nrule b: G(x) => x\nrule c: F(x) | G(x) => H(x)"),
    Planted("any constant", "shadow", "a b", "rule a: F(const c) => G(c)\nrule b: F(0) => Zero"),
    Planted("a run", "shadow", "a b", "rule a: Cat(xs...) => List(xs...)\nrule b: Cat(x, y) => Pair(x, y)"),
    Planted("any operator", "shadow", "a b", "rule a: $f(x, 0) => x if f in [Add, Or]\nrule b: Or(x, 0) => Same(x)"),
    Planted("a named pattern", "shadow", "a b",
            "pattern twice(x) = Add(x, x) | Mul(x, 2)\nrule a: twice(x) => Shl(x, 1)\nrule b: Mul(y, 2) => Dbl(y)"),
    Planted("a weaker condition", "shadow", "a b",
            "rule a: F(const n) => A if n > 0\nrule b: F(const m) => B if m > 10"),
    Planted("an input goes first", "shadow", "a b", "rule b: F(G(x)) => x\nrule a: G(x) => H(x)"),
    Planted("an attribute", "shadow", "a b",
            "use onnx\nrule a: Softmax(x, axis=k) => Exp(LogSoftmax(x, axis=k))\nrule b: Softmax(x, axis=1) => x"),
    Planted("one node", "overlap", "a b", "rule a: F(Zero, y) => Left\nrule b: F(x, Zero) => Right"),
    Planted("nested", "overlap", "a b", "rule a: F(G(x)) => A(x)\nrule b: G(H(x)) => B(x)"),
    Planted("with itself", "overlap", "a", "rule a: F(F(x)) => G(x)"),
    Planted("commuting", "overlap", "a b",
            "op Add(a, b) commutative\nrule a: Add(Neg(x), y) => Sub(y, x)\nrule b: Add(Inv(x), y) => Other(x, y)"),
    Planted("a repeated variable", "overlap", "a b", "rule a: Div(x, x) => 1\nrule b: Div(0, x) => 0"),
    Planted("a chain", "overlap", "a b",
            "op Add(a, b) commutative associative\nrule a: chain(Add, [One, rest...]) => Inc(rest...)\n"
            "rule b: Add(x, x) => Twice(x)"),
    Planted("in ONNX", "overlap", "a b",
            "use onnx\nrule a: Add(MatMul(x, w), c) => Gemm(x, w, c)\nrule b: Add(x, Neg(y)) => Sub(x, y)"),
    Planted("ONNX attributes", "overlap", "a b",
            "use onnx\nrule a: Transpose(Transpose(x, perm=p), perm=q) => Transpose(x, perm=[p[i] for i in q])\n"
            "rule b: Transpose(Relu(x), perm=p) => Max(Transpose(x, perm=p), 0.0)"),
    Planted("types", "maybe", "a b", "rule a: F(x) => A(x) if rank(x) == 3\nrule b: F(x) => B(x) if dtype(x) == f16"),
    Planted("a float attribute", "maybe", "a b",
            "use onnx\nrule a: Elu(x, alpha=k) => Abs(x) if k > 0.5\nrule b: Elu(x, alpha=k) => Neg(x) if k < 0.7"),
    Planted("ranges", "maybe", "a b", "rule a: F(const n) => A if n > 40\nrule b: F(const n) => B if n < 50"),
    Planted("exclusive conditions", "never", "a", "rule a: F(const n) => n if n > 3 and n < 2"),
    Planted("a false condition", "never", "a", "rule a: F(x) => x if 1 == 2"),
    Planted("a term within itself", "never", "a", "rule a: F(x @ G(x)) => x"),
    Planted("no change", "never", "a", "rule a: F(G(x)) => F(G(x))"),
]  # fmt: skip

HARMLESS = {
    "the results join": "rule a: Add(Zero, y) => y\nrule b: Add(x, Zero) => x",
    "a third rule joins them": "rule a: F(Z, y) => L\nrule b: F(x, Z) => R\nrule c: L => R",
    "they join up to commuting": "op Add(a, b) commutative\nrule a: F(Z, y) => Add(P, y)\nrule b: F(x, Z) => Add(x, P)",
    "the whole pass joins them": "pass part { rule a: F(Z, y) => L\nrule b: F(x, Z) => R }\n"
    "pass whole { part rule c: L => R }\npipeline default { whole }",
    "exclusive ranges": "rule a: F(const n) => A if n > 9\nrule b: F(const n) => B if n <= 9",
    "exclusive ranks": "rule a: F(x) => A if rank(x) == 2\nrule b: F(x) => B if rank(x) == 3",
    "exclusive, but not plainly": "rule a: F(const n) => A if n % 2 == 0\nrule b: F(const n) => B if (n + 1) % 2 == 0",
    "other constants": "rule a: Mul(x, 0) => 0\nrule b: Mul(x, 1) => x",
    "other attributes": "use onnx\nrule a: Softmax(x, axis=0) => Relu(x)\nrule b: Softmax(x, axis=1) => Abs(x)",
    "a condition on a run": "rule a: F(xs...) => G(c) if xs is [_, _, c]",
    "other passes": TWO_PASSES,
    "one sweep": "pass p(once=true) { rule a: F(x) => F(S(x)) }",
    "a count with a bound": "rule a: Up(const n) => Cons(n, Up(n + 1)) if n < 100000",
    "recursion that ends": "rule a: Plus(Zero, y) => y\nrule b: Plus(S(x), y) => S(Plus(x, y))",
    "marked": 'rule a: F(Z, y) => L\nrule b: F(x, Z) => R\nintended b, a: "left first"',
    "itself, and the results join": "rule a: Neg(Neg(x)) => x",
    "itself, and marked": 'rule a: F(F(x)) => G(x)\nintended a, a: "from the inside"',
    "marked by family": "rule a for F in [P, Q]: F(Z, y) => L\nrule b for F in [P, Q]: F(x, Z) => R\n"
    'intended a, b: "left first"',
    "marked as a special case": 'rule a: F(x, Z) => Z\nrule b: F(G(x), y) => x\nintended a, _: "zero decides"',
}

# Rules that join the built-in ones in a pass, and fight on the shared resnet50.
AMONG_BUILTINS = [
    Planted("against a built-in rule", "cycle", "a max_to_relu", "rule a: Relu(x) => Max(x, 0.0)"),
    Planted("through Identity", "cycle", "a drop_identity",
            "rule a: Relu(x) => Relu(Identity(x))"),
    Planted("a swap", "cycle", "a", "rule a: Add(x, y) => Add(y, x)"),
    Planted("three rules", "cycle", "a b c",
            "rule a: Relu(x) => Softsign(x)\nrule b: Softsign(x) => Sinh(x)\nrule c: Sinh(x) => Relu(x)"),
    Planted("growth", "growth", "a", "rule a: GlobalAveragePool(x) => GlobalAveragePool(Sinh(x))"),
]  # fmt: skip
