"""Makes a fuzzer's first inputs, and its dictionary. From tests/: python -m fuzz.seeds TARGET FOLDER REGRAFT"""

import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx

from backend_cases import package_cases, with_constants
from mlir.programs import module
from random_models.generate import generate

ROOT = Path(__file__).resolve().parents[2]
MAX_BYTES = 4096
RANDOM_MODELS = 500
CASES_PER_OPERATOR = 4
TEST = re.compile(r'^test "[^"]*"(?:\(.*?\))?:(.*?)=>.*?(?=^\S(?<!})|\Z)', re.MULTILINE | re.DOTALL)
DEFINITION = re.compile(r"^(?:fn|pattern|op|option) (\w+).*\n(?: .*\n)*", re.MULTILINE)
EDGES = [0, 1, -1, 2**31 - 1, -(2**31), 2**32, 2**62, 2**63 - 1, -(2**63)]


def rule_files():
    return sorted([*ROOT.glob("rules/**/*.rules"), *ROOT.glob("tests/language/*.rules")])


def needed_definitions(text, definitions):
    """Those that the text names, directly or through each other, and does not hold."""
    needed = ""
    for _ in range(4):
        for name, definition in definitions.items():
            if definition not in needed + text and re.search(rf"\b{name}\b", needed + text):
                needed += definition
    return needed


def rule_seeds():
    """Each test of the library, with the declarations that stand before it."""
    for path in rule_files():
        text = re.sub(r"^ *#.*\n", "", path.read_text(), flags=re.MULTILINE)
        common = path.with_name("common.rules")
        definitions = {m[1]: m[0] for m in DEFINITION.finditer((common.read_text() if common.exists() else "") + text)}
        header = "use onnx\n" if "onnx" in path.relative_to(ROOT).as_posix() else ""
        rules, end = "", 0
        for test in TEST.finditer(text):
            rules = re.sub(r"^(import|use onnx).*\n", "", text[end : test.start()], flags=re.MULTILINE).strip() or rules
            end = test.end()
            yield f"{header}{needed_definitions(rules, definitions)}{rules}\n{test[0]}\0{test[1]}".encode()


def onnx_seeds():
    """Random models reach the rules; ONNX's tests reach inference and, with constant inputs, the evaluator."""
    for seed in range(RANDOM_MODELS):
        yield generate(seed).model.SerializeToString()
    by_operator = {}
    for case in package_cases():
        if len(case.model.graph.node) == 1:
            by_operator.setdefault(case.model.graph.node[0].op_type, []).append(case)
    for cases in by_operator.values():
        small = [case for case in cases if with_constants(case).ByteSize() <= MAX_BYTES] or cases
        for case in small[:: -(-len(small) // CASES_PER_OPERATOR)]:
            yield with_constants(case).SerializeToString()
            yield with_constants(case, lambda array: array.dtype.kind == "i").SerializeToString()


def write_small(folder, seeds, extension=""):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        if len(seed) <= MAX_BYTES:
            (folder / (hashlib.sha1(seed).hexdigest() + extension)).write_bytes(seed)


def graph_seeds(regraft):
    for path in rule_files():
        header = "use onnx\n" if "onnx" in path.relative_to(ROOT).as_posix() else ""
        yield from (f"{header}{test[1]}".encode() for test in TEST.finditer(path.read_text()))
    with tempfile.TemporaryDirectory() as temporary:
        models, texts = Path(temporary, "models"), Path(temporary, "texts")
        write_small(models, onnx_seeds(), ".onnx")
        subprocess.run(
            [regraft, "run", "--only", "dce", models, "-o", texts, "--to", "graph"], capture_output=True, check=False
        )
        yield from (path.read_bytes() for path in texts.iterdir())


def json_seeds(regraft):
    yield from (path.read_bytes() for path in ROOT.glob("tests/stored/*.json"))
    with tempfile.TemporaryDirectory() as temporary:
        texts, graphs, rules = Path(temporary, "texts"), Path(temporary, "graphs"), Path(temporary, "none.rules")
        write_small(texts, graph_seeds(regraft), ".graph")
        rules.write_text("")
        subprocess.run(
            [regraft, "run", "-r", rules, texts, "-o", graphs, "--to", "json"], capture_output=True, check=False
        )
        yield from (path.read_bytes() for path in graphs.iterdir())


def mlir_seeds():
    """The samples of the tests, and random programs, also with their operators renamed to the `llvm` dialect's."""
    yield from (path.read_bytes() for path in ROOT.glob("tests/mlir/*.mlir"))
    for seed in range(RANDOM_MODELS):
        text = module([seed])
        yield text.encode()
        yield (
            re.sub(r"arith\.(add|sub|mul|and|xor)i|cf\.(\w+)", r"llvm.\1\2", text)
            .replace("arith.cmpi", "llvm.icmp")
            .encode()
        )


def varint(number):
    number, groups = number % 2**64, []
    while number > 0x7F:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*groups, number])


def dictionary(target):
    if target == "mlir":
        samples = "".join(path.read_text() for path in ROOT.glob("tests/mlir/*.mlir"))
        return {
            str(word).encode() for word in [*re.findall(r"[#!@^%]?[\w.]{2,24}[<(]?", samples), *EDGES, "{-#", "#-}"]
        }
    words = {word.encode() for schema in onnx.defs.get_all_schemas() for word in [schema.name, *schema.attributes]}
    if target == "onnx":
        return words | {form for edge in EDGES for form in (varint(edge), edge.to_bytes(8, "little", signed=True))}
    if target == "json":
        keys = re.findall(rb'"\w+"', (ROOT / "docs/graph.schema.json").read_bytes())
        return words | set(keys) | {str(edge).encode() for edge in EDGES}
    code = "".join(re.findall(r"`([^`]+)`", (ROOT / "docs/language.md").read_text()))
    tokens = re.findall(r"[a-z_0-9]{2,20}\(?|\.\.\.?|=>|[=!<>]=", code)
    return words | {str(word).encode() for word in [*tokens, *EDGES]}


def main(target, folder, regraft):
    folder = Path(folder)
    write_small(
        folder,
        {
            "rules": rule_seeds,
            "graph": lambda: graph_seeds(regraft),
            "json": lambda: json_seeds(regraft),
            "onnx": onnx_seeds,
            "mlir": mlir_seeds,
        }[target](),
    )
    entries = ("".join(f"\\x{byte:02x}" for byte in word) for word in sorted(dictionary(target)))
    folder.with_suffix(".dict").write_text("".join(f'"{entry}"\n' for entry in entries))


if __name__ == "__main__":
    main(*sys.argv[1:])
