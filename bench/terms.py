"""Term rewriting beside Maude, whose normal forms are also the expected results."""

import re
import resource
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench import rec
from bench.measure import Case, Run, Setup, limited, run

PROGRAMS = Path(__file__).with_name("programs")
MAX_SECONDS = 60
NOTICEABLE_SECONDS = 0.1  # a shorter case measures start-up, and stays out of the means

# The term of each program, and its sizes: beside Maude, for --against, and for --quick.
# These have a .rules and a .maude file each.
WITH_FEATURES = {
    "derivative": ("At(Times(4, Poly({})))", 14, 11, 6),
    "fibonacci": ("Fib({})", 29, 23, 15),
    "interpreter": ("Loop({}, Body(30), 0)", 8000, 1000, 20),
    "lambda": ("Count(App(Lam(Lam(Body({}))), Lam(Lam(Body(2)))), 0)", 15, 13, 6),
    "layers": ("Tree({}, 1)", 18, 15, 6),
    "primes": ("Sum(0, From(2, {}))", 15000, 3000, 300),
    "promotion": ("Start({})", 500000, 50000, 100),
    "queens": ("Place({}, 0, 0, Nil)", 10, 7, 5),
    "rows": ("Rows({}, 0)", 600, 200, 10),
    "search_tree": ("Sum(Fill(Leaf, left={}, seed=1), 0)", 50000, 5000, 100),
    "words": ("Count({}, 0)", 60000, 10000, 100),
}
# These are translated from unary.rec.
UNARY = {
    "ackermann": ("ackermann(s(s(s(z))), {})", 10, 9, 4),
    "factorial": ("factorial({})", 9, 8, 5),
    "reverse": ("length(reverse(countdown(mul({0}, {0}))))", 90, 63, 10),
    "sort": ("sort(countdown({}))", 300, 70, 30),
    "tree": ("leaves(grow({}), z)", 20, 18, 8),
}
VARIANTS = ["as written", "with --status", "with idle rules"]
# Rules that never fire, as a real rule set has many of. The last is tried at the operator that has most rules.
IDLE_RULES = """
op Blend(a, b) commutative
rule idle_1: Blend(x, const k) => x if k > 1
rule idle_2: Resize(t @ Resize(x, size=_), size=n) if single_use(t) => Resize(x, size=n)
rule idle_3: {root}(xs..., const k, ys...) => {root}(xs..., ys...) if k < -7
"""


class Program(NamedTuple):
    name: str
    rules: str
    terms: str
    maude: str


def programs(setup: Setup, comparing: bool) -> Iterator[Program]:
    column = setup.size(int(comparing), 2)
    for name in setup.chosen(WITH_FEATURES):
        template, *sizes = WITH_FEATURES[name]
        term = template.format(sizes[column])
        without_keys = re.sub(r"\w+=", "", term)
        rules, module = ((PROGRAMS / f"{name}.{suffix}").read_text() for suffix in ("rules", "maude"))
        yield Program(name, rules, term, f"{module}red {without_keys} .\nquit\n")
    for name in setup.chosen(UNARY):
        template, *sizes = UNARY[name]
        spec, size = rec.load(PROGRAMS / "unary.rec", rec.Spec()), sizes[column]
        spec.terms = [template.format("s(" * size + "z" + ")" * size)]
        yield Program(name, *rec.to_regraft(spec), rec.to_maude(spec))
    if setup.rec:
        for name in setup.chosen(sorted(path.stem for path in setup.rec.glob("*.rec"))):
            try:
                spec = rec.load(setup.rec / f"{name}.rec", rec.Spec())
            except rec.Unsupported as reason:
                setup.report.note(f"skipped: {reason}")
                continue
            if spec.terms:  # The others are only included.
                yield Program(f"REC {name}", *rec.to_regraft(spec), rec.to_maude(spec))


def variants(setup: Setup, program: Program) -> list[Case]:
    """The program as it is, with --status, and with idle rules."""
    rules, idle, terms = (setup.work / name for name in ("plain.rules", "idle.rules", "terms.graph"))
    roots = re.findall(r"^ *rule \w+: *(\w+)", program.rules, re.MULTILINE)
    rules.write_text(program.rules)
    idle.write_text(program.rules + IDLE_RULES.format(root=max(roots, key=roots.count, default="Idle")))
    terms.write_text(program.terms)
    arguments = ["run", terms, "--to", "term", "--max-rewrites", 0, "-r"]
    return [
        Case(program.name, [*arguments, rules]),
        Case(f"{program.name}, --status", [*arguments, rules, "--status"]),
        Case(f"{program.name}, idle rules", [*arguments, idle]),
    ]


def cases(setup: Setup) -> Iterator[Case]:
    for program in programs(setup, comparing=True):
        yield from variants(setup, program)


def run_maude(setup: Setup, program: Program) -> Run:
    source = setup.work / "program.maude"
    source.write_text(program.maude)
    stack = resource.getrlimit(resource.RLIMIT_STACK)[1]  # Maude recurses as deep as a term is.
    command = ["maude", "-no-banner", "-no-advise", "-no-wrap", "-batch", source]
    return run(*limited(MAX_SECONDS), f"--stack={stack}", *command, memory=True, check=False)


def compact(terms: list[str]) -> list[str]:
    return ["".join(term.split()) for term in terms if term.strip()]


def beside_maude(setup: Setup) -> None:
    report = setup.report
    head = ["Maude, s", "regraft, s", "Ratio", "With --status", "With idle rules", "Maude, MB", "regraft, MB"]
    report.table("Terms", "Program", *head)
    noticeable: list[tuple[Run, list[Run]]] = []
    for program in programs(setup, comparing=False):
        maude = run_maude(setup, program)
        wanted = compact(re.findall(r"^result \S+: (.*)$", maude.stdout, re.MULTILINE))
        if maude.status or not wanted:
            report.note(f"skipped: Maude has no result for {program.name}, exit status {maude.status}")
            report.check(program.name.startswith("REC "), f"Maude fails on {program.name}: {maude.stderr[:300]}")
            continue
        runs, ratios = [], []
        for case in variants(setup, program):
            runs.append(done := run(*limited(MAX_SECONDS), setup.regraft, *case.arguments, memory=True, check=False))
            is_right = done.status == 0 and compact(done.stdout.splitlines()) == wanted
            report.check(is_right, f"{case.name}: not Maude's normal form, exit status {done.status}")
            ratios.append(done.cpu / maude.cpu if is_right else "FAILS")
        report.row(program.name, maude.cpu, runs[0].cpu, *ratios, maude.megabytes, runs[0].megabytes)
        if "FAILS" not in ratios and max(maude.cpu, runs[0].cpu) > setup.size(NOTICEABLE_SECONDS, 0):
            noticeable.append((maude, runs))
    for i, variant in enumerate(VARIANTS):
        times = [ours[i].cpu / theirs.cpu for theirs, ours in noticeable]
        report.summary(f"CPU over Maude's, {variant}", times, plotted=i == 0)
    report.summary("Memory over Maude's", [ours[0].megabytes / theirs.megabytes for theirs, ours in noticeable])
