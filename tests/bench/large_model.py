"""Models over 2 GiB: one with external data, and one whose inline weights protobuf could not hold.

It needs 3 GB of disk. The inputs are sparse files. Exit status: 1 if an output does not compute what it should.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort  # type: ignore[import-untyped]
from onnx import TensorProto, helper

COUNT = 300_000_000  # floats in each of two tables
LAST = {"a": 3.0, "b": 4.0}  # their last elements; the others are zero


def skeleton() -> onnx.ModelProto:
    nodes = [helper.make_node("Gather", [name, "i"], [f"{name}i"]) for name in LAST]
    nodes += [helper.make_node("Add", ["ai", "bi"], ["sum"]), helper.make_node("Identity", ["sum"], ["y"])]
    index = helper.make_tensor_value_info("i", TensorProto.INT64, [2])
    graph = helper.make_graph(nodes, "large", [index], [helper.make_tensor_value_info("y", TensorProto.FLOAT, [2])])
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])


def table(name: str) -> TensorProto:
    return TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[COUNT])


def append_table(path: Path, head: bytes, name: str) -> None:
    with path.open("ab") as file:
        file.write(head)
        file.flush()
        file.truncate(file.tell() + 4 * (COUNT - 1))
        file.write(np.float32(LAST[name]).tobytes())


def write_external(path: Path) -> None:
    model = skeleton()
    for number, name in enumerate(LAST):
        append_table(path.with_name("weights.bin"), b"", name)
        tensor = table(name)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": "weights.bin", "offset": number * 4 * COUNT, "length": 4 * COUNT}.items():
            tensor.external_data.add(key=key, value=str(value))
        model.graph.initializer.append(tensor)
    path.write_bytes(model.SerializeToString())


def field_head(number: int, size: int) -> bytes:
    digits = [size >> shift & 0x7F for shift in range(0, size.bit_length(), 7)]
    return bytes([number << 3 | 2, *(digit | 0x80 for digit in digits[:-1]), digits[-1]])


def write_inline(path: Path) -> None:
    """By hand, since protobuf refuses."""
    model, heads = skeleton(), {}
    graph = model.graph.SerializeToString()
    model.ClearField("graph")
    for name in LAST:
        tensor = table(name).SerializeToString() + field_head(TensorProto.RAW_DATA_FIELD_NUMBER, 4 * COUNT)
        heads[name] = field_head(onnx.GraphProto.INITIALIZER_FIELD_NUMBER, len(tensor) + 4 * COUNT) + tensor
    size = len(graph) + sum(len(head) + 4 * COUNT for head in heads.values())
    path.write_bytes(model.SerializeToString() + field_head(onnx.ModelProto.GRAPH_FIELD_NUMBER, size) + graph)
    for name, head in heads.items():
        append_table(path, head, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("regraft", type=Path)
    program = parser.parse_args().regraft
    for write in write_external, write_inline:
        with tempfile.TemporaryDirectory() as folder:
            source, result = Path(folder, "in.onnx"), Path(folder, "out.onnx")
            write(source)
            subprocess.run([program, "run", source, "-o", result, "--resume", "-q"], check=True)
            assert Path(f"{result}.data").stat().st_size > 2**31
            assert len(onnx.load(result, load_external_data=False).graph.node) == 3
            (found,) = ort.InferenceSession(result).run(None, {"i": np.array([0, COUNT - 1])})
            assert found.tolist() == [0, sum(LAST.values())], found
            again = subprocess.run([program, "run", source, "-o", result, "--resume"], capture_output=True, text=True)
            assert again.stderr.endswith("is current\n"), again.stderr
            print(f"{write.__name__.removeprefix('write_')}: 2.4 GB of weights, and ONNX Runtime computes the same")


if __name__ == "__main__":
    main()
