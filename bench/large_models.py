"""Models over 2 GiB: one with external data, and one whose inline weights protobuf could not hold.

The inputs are sparse files, and an output takes 2.4 GB of disk.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

from bench import oracle
from bench.measure import Setup

LAST = {"a": 3.0, "b": 4.0}  # two tables, by their last elements; the others are zero


def skeleton() -> onnx.ModelProto:
    nodes = [helper.make_node("Gather", [name, "i"], [f"{name}i"]) for name in LAST]
    nodes += [helper.make_node("Add", ["ai", "bi"], ["sum"]), helper.make_node("Identity", ["sum"], ["y"])]
    index = helper.make_tensor_value_info("i", TensorProto.INT64, [2])
    graph = helper.make_graph(nodes, "large", [index], [helper.make_tensor_value_info("y", TensorProto.FLOAT, [2])])
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])


def table(name: str, count: int) -> TensorProto:
    return TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[count])


def append_table(path: Path, head: bytes, name: str, count: int) -> None:
    with path.open("ab") as file:
        file.write(head)
        file.flush()
        file.truncate(file.tell() + 4 * (count - 1))
        file.write(np.float32(LAST[name]).tobytes())


def write_external(path: Path, count: int) -> None:
    model = skeleton()
    for number, name in enumerate(LAST):
        append_table(path.with_name("weights.bin"), b"", name, count)
        tensor = table(name, count)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": "weights.bin", "offset": number * 4 * count, "length": 4 * count}.items():
            tensor.external_data.add(key=key, value=str(value))
        model.graph.initializer.append(tensor)
    path.write_bytes(model.SerializeToString())


def field_head(number: int, size: int) -> bytes:
    digits = [size >> shift & 0x7F for shift in range(0, size.bit_length(), 7)]
    return bytes([number << 3 | 2, *(digit | 0x80 for digit in digits[:-1]), digits[-1]])


def write_inline(path: Path, count: int) -> None:
    """By hand, since protobuf refuses."""
    model, heads = skeleton(), {}
    graph = model.graph.SerializeToString()
    model.ClearField("graph")
    for name in LAST:
        tensor = table(name, count).SerializeToString() + field_head(TensorProto.RAW_DATA_FIELD_NUMBER, 4 * count)
        heads[name] = field_head(onnx.GraphProto.INITIALIZER_FIELD_NUMBER, len(tensor) + 4 * count) + tensor
    size = len(graph) + sum(len(head) + 4 * count for head in heads.values())
    path.write_bytes(model.SerializeToString() + field_head(onnx.ModelProto.GRAPH_FIELD_NUMBER, size) + graph)
    for name, head in heads.items():
        append_table(path, head, name, count)


def check(setup: Setup) -> None:
    report, count = setup.report, setup.size(300_000_000, 1_000_000)
    report.table("Models over 2 GiB", "Weights", "MB written", "CPU, s")
    for name, write in {"external": write_external, "inline": write_inline}.items():
        source, result = setup.empty_folder("in") / "in.onnx", setup.empty_folder("result") / "out.onnx"
        write(source, count)
        first, again = (setup.run("run", source, "-o", result, "--resume") for _ in range(2))
        [[found]] = oracle.run(result, [{"i": np.array([0, count - 1])}])
        report.row(name, sum(path.stat().st_size for path in result.parent.iterdir()) / 1e6, first.cpu)
        report.check(found.tolist() == [0, sum(LAST.values())], f"{name}: the result computes {found}")
        report.check(oracle.count_nodes(result) == 3, f"{name}: the Identity is still there")
        report.check(again.stderr.endswith("is current\n"), f"{name}: --resume says {again.stderr}")
