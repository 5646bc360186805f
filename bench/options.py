"""The parts and the command line. Run as a program, it prints what `tools/bench` must install for a command line."""

import argparse
import os
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

BUILD = Path(__file__).resolve().parents[1] / "build"
ONNX = ("requirements.txt",)
TORCH = (*ONNX, "requirements-torch.txt")
LLVM = ("clang-22", "llvm-22", "mlir-22-tools", "csmith", "libcsmith-dev", "libstb-dev", "libxxhash-dev")


class Part(NamedTuple):
    """Functions are named as `module.function`, since a module can be imported only once its needs are installed."""

    summary: str
    function: str
    needs: tuple[str, ...] = ()  # files of Python requirements, or "egglog"
    programs: tuple[str, ...] = ()  # Debian packages, which --against does without
    cases: str | None = None  # yields what --against runs


PARTS = {
    "terms": Part("term rewriting, beside Maude", "terms.beside_maude", (), ("maude",), "terms.cases"),
    "graphs": Part("large graphs, beside MLIR", "graphs.beside_mlir", (), ("mlir-16-tools",), "graphs.cases"),
    "saturation": Part("equality saturation, beside egglog", "saturation.beside_egglog", ("egglog",)),
    "search": Part("the rule set `search`, beside the default pipeline", "search.beside_default", ONNX),
    "scaling": Part("more nodes and more rules, in both orders", "graphs.scaling"),
    "growth": Part("each kind of input at ten times its size", "growth.tenfold", cases="growth.cases"),
    "analyses": Part("known bits on a large graph, beside a plain pass", "analyses.known_bits", cases="analyses.cases"),
    "blocks": Part("compiler IR of several shapes at ten times its size", "blocks.tenfold", cases="blocks.cases"),
    "llvm": Part("the set llvm on C programs, beside mlir-opt and LLVM", "llvm.beside_peers", (), LLVM),
    "llvm-builds": Part("the same programs with -g, -O2 and -O3", "llvm.other_builds", (), LLVM),
    "llvm-proofs": Part("the proofs of the set llvm at all widths", "llvm.proofs", (), ("z3",)),
    "groups": Part("fusing and scheduling large graphs", "groups.times", cases="groups.cases"),
    "start-up": Part("instructions for a model of one node", "start_up.count", (), ("valgrind",), "start_up.cases"),
    "models": Part("shrunken models, beside other optimisers", "models.shrunken", TORCH, cases="models.cases"),
    "full": Part("full-size models, beside a copy of the file", "models.full_size", TORCH),
    "published": Part("published ONNX files, beside other optimisers", "models.published", ONNX),
    "backends": Part("the example back ends and --opset, on shrunken models", "models.backends", TORCH),
    "latency": Part("inference time of shrunken models", "latency.shrunken", TORCH),
    "real": Part("inference time of pretrained models", "latency.pretrained", TORCH, cases="latency.cases"),
    "downstream": Part("quantisers and fusers on rewritten pretrained models", "downstream.check", TORCH),
    "quantisation": Part("int8 weights, beside onnxruntime.quantization", "quantisation.compare", ONNX),
    "gradients": Part("gradients, beside PyTorch's", "gradients.compare", TORCH),
    "observers": Part("the cost of --status, --trace and --verify", "inspection.observers", TORCH),
    "debugger": Part("going back in the debugger", "inspection.going_back", TORCH),
    "page": Part("the page of a long trace, in a browser", "inspection.page", (), ("chromium",)),
    "lsp": Part("the language server over many edits of a large file", "lsp.edits"),
    "batch": Part("a large mixed batch, on one thread and on several", "batch.threads", ONNX),
    "kills": Part("batches killed at random moments", "batch.kills", ONNX),
    "limits": Part("the limits that take gigabytes to reach", "limits.check"),
    "large-models": Part("models over 2 GiB", "large_models.check", ONNX),
}


def program(name: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"cannot run {name}")


def rec_folder(name: str) -> Path:
    if not any(Path(name).glob("*.rec")):
        raise argparse.ArgumentTypeError(f"there is no .rec file in {name}")
    return Path(name)


def parse() -> argparse.Namespace:
    listing = [f"  {name:13}{'*' if part.cases else ' '} {part.summary}" for name, part in PARTS.items()]
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        description="Measures regraft, checks its results, and prints tables. Exits with 1 if a check fails.",
        epilog="\n".join(["parts (* also with --against):", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="by default, all")
    add("--regraft", type=program, metavar="PROGRAM", help="what to measure; by default, a release build")
    add("--against", type=program, metavar="PROGRAM", help="compare output bytes and CPU time with another build")
    add("--quick", action="store_true", help="small inputs and few runs: shows that a part works, not how fast")
    add("--models", type=Path, metavar="DIR", help="where models are kept: $REGRAFT_BENCH_MODELS, or build/models")
    add("--only", action="append", metavar="NAME", help="only this model, term program or kind of growth; repeatable")
    add("--rec", type=rec_folder, metavar="DIR", help="for terms: also the REC specifications in this folder")
    add("--flags", type=shlex.split, default=[], help="for latency, real and downstream: --flags='-r my.rules'")
    add("--peers", action="store_true", help="for real: also other optimisers, and the original against itself")
    add("--plot", type=Path, metavar="FILE", help="draw the comparisons with peers")
    parser.set_defaults(models=os.environ.get("REGRAFT_BENCH_MODELS", BUILD / "models"))
    args = parser.parse_intermixed_args()
    available = [name for name, part in PARTS.items() if part.cases or not args.against]
    if unknown := [name for name in args.parts if name not in available]:
        parser.error(f"cannot run {', '.join(unknown)}; choose from {', '.join(available)}")
    args.parts = args.parts or available
    return args


def needs(args: argparse.Namespace) -> list[str]:
    found = ["time"]
    for name in args.parts:
        found += PARTS[name].needs
        if not args.against:
            found += PARTS[name].programs
    if args.plot:
        found += ONNX
    if not args.regraft:
        found.append("release-build")
    return list(dict.fromkeys(found))


if __name__ == "__main__":
    print(*needs(parse()))
