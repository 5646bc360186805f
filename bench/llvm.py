"""The set `llvm` on C and C++ programs, beside `mlir-opt --canonicalize --cse` and LLVM's instcombine."""

import re
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Failure, Setup, in_turns, run

PROGRAMS = sorted((Path(__file__).parent / "programs/llvm").iterdir())
MLIR_OPT = ("mlir-opt-22", "--mlir-print-op-generic")
INSTCOMBINE = "-passes=instcombine<no-verify-fixpoint>,early-cse,instcombine<no-verify-fixpoint>"
UNOPTIMISED = ("-O0", "-Xclang", "-disable-O0-optnone")
OTHER_BUILDS = {"-g": (*UNOPTIMISED, "-g"), "-O2": ("-O2",), "-O3 -g": ("-O3", "-g")}


def to_mlir(source: Path, work: Path, flags: tuple[str, ...] = UNOPTIMISED) -> Path:
    """The program in SSA form, as generic MLIR."""
    plain, ssa, custom, generic = (work / f"{source.stem}{end}" for end in (".0.ll", ".1.ll", ".0.mlir", ".mlir"))
    run("clang-22", "-w", *flags, "-I/usr/include/csmith", "-S", "-emit-llvm", source, "-o", plain)
    run("opt-22", "-passes=sroa", "-S", plain, "-o", ssa)
    run("mlir-translate-22", "--import-llvm", ssa, "-o", custom)
    run(*MLIR_OPT, custom, "-o", generic)
    return generic


def to_llvm(module: Path) -> Path:
    run("mlir-translate-22", "--mlir-to-llvmir", module, "-o", module.with_suffix(".ll"))
    return module.with_suffix(".ll")


def instructions(module: Path) -> int:
    return len(re.findall(r"(?m)^  [%a-z]", module.read_text()))


def output_of(module: Path) -> str | None:
    """None if it does not end well. At -O1, a flag such as nsw that a rule kept wrongly gets its chance to do harm."""
    run("clang++-22", "-w", "-O1", module, "-o", module.with_suffix(".exe"))
    done = run("timeout", "5", module.with_suffix(".exe"), check=False)
    return None if done.status else done.stdout


def sources(setup: Setup) -> Iterator[Path]:
    seeds = {f"csmith{seed}": seed for seed in range(1, 13)}
    files = {path.stem: path for path in PROGRAMS}
    for name in setup.chosen([*files, *seeds], quick=["hashes", "csmith1"]):
        if name in seeds:
            files[name] = setup.work / f"{name}.c"
            run("csmith", "--seed", seeds[name], "-o", files[name], folder=setup.work)
        yield files[name]


def rewrite(setup: Setup, module: Path, wanted: str | None) -> int:
    """Checks the round trip and the rewritten program, and counts its instructions."""
    empty, copy, small = (module.with_suffix(end) for end in (".rules", ".copy.mlir", ".small.mlir"))
    empty.touch()
    setup.run("run", "-r", empty, module, "-o", copy)
    setup.report.check(run(*MLIR_OPT, copy).stdout == run(*MLIR_OPT, module).stdout, f"no rules change {module.name}")
    setup.run("run", "-r", "llvm", module, "-o", small)
    exported = to_llvm(small)
    setup.report.check(output_of(exported) == wanted, f"{module.name} prints something else once it is rewritten")
    return instructions(exported)


def times(setup: Setup, module: Path) -> list[float]:
    """Of mlir-opt and of regraft, in CPU seconds."""
    jobs = [
        lambda: run(*MLIR_OPT, "--canonicalize", "--cse", module, "-o", "out.mlir", folder=setup.empty_folder()),
        lambda: setup.run("run", "-r", "llvm", module, "-o", "out.mlir"),
    ]
    return [best.cpu for best in in_turns(jobs, setup.size(5, 1))]


def beside_peers(setup: Setup) -> None:
    report = setup.report
    report.table(
        "Instructions in LLVM IR", "Program", "Input", "mlir-opt", "LLVM", "regraft", "mlir-opt, ms", "regraft, ms"
    )
    ratios = []
    for source in sources(setup):
        module = to_mlir(source, setup.work)
        original = to_llvm(module)
        wanted = output_of(original)
        if wanted is None:
            report.note(f"{source.stem} does not end")
            continue
        by_mlir, by_llvm = module.with_suffix(".canonical.mlir"), module.with_suffix(".combined.ll")
        run(*MLIR_OPT, "--canonicalize", "--cse", module, "-o", by_mlir)
        run("opt-22", INSTCOMBINE, "-S", original, "-o", by_llvm)
        counts = [instructions(path) for path in (original, to_llvm(by_mlir), by_llvm)]
        left, (peer, own) = rewrite(setup, module, wanted), times(setup, module)
        report.row(source.stem, *counts, left, peer * 1000, own * 1000)
        ratios.append((left / counts[1], left / counts[2], own / peer))
    for index, what in enumerate(["Instructions, of mlir-opt's", "Instructions, of LLVM's", "Time, of mlir-opt's"]):
        report.summary(what, [each[index] for each in ratios])


def other_builds(setup: Setup) -> None:
    setup.report.table("The same programs, built with other flags", "Program", "Input", "regraft")
    for name in setup.chosen([path.stem for path in PROGRAMS], quick=["hashes"]):
        for label, flags in OTHER_BUILDS.items():
            try:
                module = to_mlir(next(path for path in PROGRAMS if path.stem == name), setup.work, flags)
                original = to_llvm(module)
            except Failure:
                setup.report.note(f"MLIR's own tools cannot translate {name} {label} there and back")
                continue
            wanted = output_of(original)
            if wanted is None:
                raise Failure(f"{name} {label} fails before it is rewritten")
            setup.report.row(f"{name} {label}", instructions(original), rewrite(setup, module, wanted))


def proofs(setup: Setup) -> None:
    """The tests stop at 16 bits."""
    setup.report.table("Proofs of the set llvm", "Widths", "Proved", "Unsupported", "CPU seconds")
    bits = setup.size(64, 16)
    done = setup.run("prove", "--bits", bits, "--timeout", 200, "llvm")
    verdicts = [line.split()[0] for line in done.stdout.splitlines()]
    setup.report.check("unknown" not in verdicts, "the solver has not settled every rule")
    setup.report.row(f"up to {bits}", verdicts.count("proved"), verdicts.count("unsupported"), done.cpu)
