"""Compiler IR of several shapes under `-r llvm`, at a usual size and at ten times that."""

from collections.abc import Callable, Iterator

from bench.measure import Case, Run, Setup, in_turns, limited, run

MAX_GROWTH = 15
MAX_SECONDS = 60
SIZE = 10_000
PTR = "!llvm.ptr"
SHAPES: dict[str, Callable[[int], str]] = {}


def shape(make: Callable[[int], str]) -> Callable[[int], str]:
    SHAPES[make.__name__] = make
    return make


def constant(name: str, number: int) -> str:
    return f'%{name} = "llvm.mlir.constant"() <{{value = {number} : i32}}> : () -> i32\n'


def binary(name: str, op: str, a: str, b: str) -> str:
    return f'%{name} = "llvm.{op}"(%{a}, %{b}) : (i32, i32) -> i32\n'


def less(name: str, a: str, b: str) -> str:
    return f'%{name} = "llvm.icmp"(%{a}, %{b}) <{{predicate = 2 : i64}}> : (i32, i32) -> i1\n'


def effect(op: str, *values: str, rest: str = "") -> str:
    return f'"llvm.{op}"({", ".join(f"%{v}" for v in values)}){rest} : ({", ".join(["i32"] * len(values))}) -> ()\n'


def call(value: str) -> str:
    return effect("call", value, rest=" <{callee = @g}>")


def jump(label: str, *values: str) -> str:
    return effect("br", *values, rest=f"[^{label}]")


def branch(condition: str, yes: str, no: str, *to_no: str) -> str:
    operands, types = "".join(f", %{value}" for value in to_no), ", i32" * len(to_no)
    sizes = f"<{{operandSegmentSizes = array<i32: 1, 0, {len(to_no)}>}}>"
    return f'"llvm.cond_br"(%{condition}{operands})[^{yes}, ^{no}] {sizes} : (i1{types}) -> ()\n'


def function(body: str, result: str, name: str = "f") -> str:
    head = f'"llvm.func"() <{{sym_name = "{name}"}}> ({{\n^entry(%x: i32, %v0: i32, %p: {PTR}):\n'
    return f"{head}{constant('zero', 0)}{constant('one', 1)}{body}{effect('return', result)}}}) : () -> ()\n"


def rows(count: int, row: Callable[[int, int], str]) -> str:
    return "".join(row(i, i + 1) for i in range(count))


def arithmetic(i: int, j: int) -> str:
    return (
        binary(f"a{i}", "add", f"v{i}", "zero")
        + binary(f"b{i}", "mul", f"a{i}", "x")
        + binary(f"v{j}", "xor", f"b{i}", f"v{i}")
    )


@shape
def operators(n: int) -> str:
    return function(rows(n, arithmetic), f"v{n}")


@shape
def functions(n: int) -> str:
    return rows(n // 2, lambda i, _: function(rows(2, arithmetic), "v2", f"f{i}"))


@shape
def memory(n: int) -> str:
    def row(i: int, j: int) -> str:
        address = f'%g{i} = "llvm.mlir.addressof"() <{{global_name = @g{i}}}> : () -> {PTR}\n'
        store = f'"llvm.store"(%v{i}, %g{i}) : (i32, {PTR}) -> ()\n'
        return f'{address}{store}%l{i} = "llvm.load"(%p) : ({PTR}) -> i32\n' + binary(f"v{j}", "add", f"l{i}", f"v{i}")

    return function(rows(n, row), f"v{n}")


@shape
def jumps(n: int) -> str:
    return function(rows(n, lambda i, j: call(f"v{i}") + jump(f"b{j}", f"v{i}") + f"^b{j}(%v{j}: i32):\n"), f"v{n}")


def diamond(i: int, j: int, step: str) -> str:
    sides = (
        f"^{s}{i}:\n" + binary(f"{s}{i}", "add", f"v{i}", step) + call("x") + jump(f"j{i}", f"{s}{i}") for s in "tf"
    )
    return less(f"c{i}", f"v{i}", "one") + branch(f"c{i}", f"t{i}", f"f{i}") + "".join(sides) + f"^j{i}(%v{j}: i32):\n"


@shape
def diamonds(n: int) -> str:
    return function(rows(n // 2, lambda i, j: diamond(i, j, "x")), f"v{n // 2}")


@shape
def branches_that_decide_the_next(n: int) -> str:
    return function(constant("v1", 0) + rows(n // 2, lambda i, j: diamond(j, j + 1, "one")), f"v{n // 2 + 1}")


@shape
def exits(n: int) -> str:
    def row(i: int, j: int) -> str:
        return (
            binary(f"v{j}", "mul", f"v{i}", "x")
            + less(f"c{i}", f"v{j}", "x")
            + branch(f"c{i}", f"b{j}", "exit", f"v{j}")
            + f"^b{j}:\n"
        )

    return function(rows(n, row) + jump("exit", "x") + "^exit(%r: i32):\n", "r")


@shape
def cases_of_a_switch(n: int) -> str:
    labels = ", ".join(f"^b{i}" for i in range(n + 1))
    properties = (
        f"case_operand_segments = array<i32: {', '.join('0' * n)}>, operandSegmentSizes = array<i32: 1, 0, 0>,"
        f" case_values = dense<{list(range(n))}> : vector<{n}xi32>"
    )
    cases = rows(
        n + 1,
        lambda i, _: (
            f"^b{i}:\n" + binary(f"s{i}", "mul", "x", "x") * (i % 2) + jump("exit", f"s{i}" if i % 2 else "one")
        ),
    )
    return function(effect("switch", "x", rest=f"[{labels}] <{{{properties}}}>") + cases + "^exit(%r: i32):\n", "r")


@shape
def cases_with_arguments(n: int) -> str:
    labels = ", ".join(f"^b{i}" for i in range(n + 1))
    cases = rows(n + 1, lambda i, _: f"^b{i}(%a{i}: i32):\n" + call(f"a{i}") + jump(f"b{i + 1}", "one"))
    return function(effect("switch", *["x"] * (n + 2), rest=f"[{labels}]") + cases + f"^b{n + 1}(%r: i32):\n", "r")


@shape
def nested_loops(n: int) -> str:
    heads = rows(n, lambda i, j: jump(f"h{j}", f"v{i}") + f"^h{j}(%v{j}: i32):\n" + call(f"v{j}"))
    ends = rows(
        n, lambda i, _: less(f"c{i}", f"v{n - i}", "x") + branch(f"c{i}", f"e{i}", f"h{n - i}", f"v{n}") + f"^e{i}:\n"
    )
    return function(heads + ends, "x")


@shape
def arguments(n: int) -> str:
    label = f"^loop({', '.join(f'%a{i}: i32' for i in range(n))}):\n"
    again = branch("c", "end", "loop", *(f"a{max(i - 1, 0)}" for i in range(n)))
    return function(jump("loop", *["x"] * n) + label + less("c", f"a{n - 1}", "v0") + again + "^end:\n", "x")


@shape
def regions(n: int) -> str:
    def row(i: int, j: int) -> str:
        return f'%v{j} = "test.run"() ({{\n{binary(f"a{i}", "add", f"v{i}", "zero")}{call(f"a{i}")}}}) : () -> i32\n'

    return function(rows(n, row), f"v{n}")


def case_for(setup: Setup, name: str, size: int) -> Case:
    source = setup.work / f"{name}{size}.mlir"
    source.write_text(SHAPES[name](size))
    return Case(name, ["run", "-r", "llvm", source, "-o", "out.mlir"])


def cases(setup: Setup) -> Iterator[Case]:
    for name in setup.chosen(SHAPES):
        yield case_for(setup, name, setup.size(SIZE, 100))


def cost(setup: Setup, name: str, size: int) -> Run:
    command = [*limited(MAX_SECONDS), setup.regraft, *case_for(setup, name, size).arguments]
    [best] = in_turns([lambda: run(*command, folder=setup.empty_folder(), memory=True)], setup.size(3, 1))
    return best


def tenfold(setup: Setup) -> None:
    report, size = setup.report, setup.size(SIZE, 100)
    report.table("Compiler IR", "Shape", "CPU, s", "At 10x", "Growth", "MB", "At 10x", "Growth")
    for name in setup.chosen(SHAPES):
        usual, large = cost(setup, name, size), cost(setup, name, 10 * size)
        time, memory = large.cpu / usual.cpu, large.megabytes / usual.megabytes
        report.row(name, usual.cpu, large.cpu, time, usual.megabytes, large.megabytes, memory)
        report.check(setup.quick or max(time, memory) <= MAX_GROWTH, f"{name} grows more than {MAX_GROWTH}-fold")
