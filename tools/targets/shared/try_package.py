"""Optimises a model with the installed command and with the installed package, which must agree."""

import subprocess
import tempfile
from pathlib import Path

import regraft

GRAPH = "use onnx graph g(x: f32[2]) { return Relu(Identity(Neg(Neg(x)))) }"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model, optimised = Path(folder, "in.onnx"), Path(folder, "out.onnx")
        subprocess.run(["regraft", "show", "-e", GRAPH, "-o", model], check=True)
        subprocess.run(["regraft", "run", "-q", model, "-o", optimised], check=True)
        result = regraft.run(model)
        assert (result.nodes_before, result.nodes_after, result.model) == (4, 1, optimised.read_bytes())
    print("the command and the package agree")


if __name__ == "__main__":
    main()
