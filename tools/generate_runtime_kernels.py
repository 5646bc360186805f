#!/usr/bin/env python3
"""Prints src/dialects/onnx/runtime/table.c: what the CPU provider of the installed ONNX Runtime can run.

Its kernel list says most of it. The runtime also computes float16 by way of float32, and expands the function body
of an operator that has no kernel. Whether that works depends on the opset and the dtype, so each is tried.
It also lists the attributes of the runtime's own operators.
"""

import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import onnx
import onnxruntime
from onnx import helper
from onnxruntime.capi import _pybind_state as runtime

from generate_onnx_schemas import TYPE_KINDS, Pool, name_of

DOMAINS = ("", "ai.onnx.ml", "com.microsoft")
OPEN_END = 2**31 - 1
FLOAT, HALF = "tensor(float)", "tensor(float16)"

# What a node needs before its function body can be built. Other inputs have the shape [2, 2, 2, 2].
ATTRIBUTES: dict[str, dict[str, Any]] = {
    "GroupNormalization": {"num_groups": 2},
    "LinearAttention": {"q_num_heads": 1, "kv_num_heads": 1, "update_rule": "linear"},
}
SHAPES: dict[str, list[list[int]]] = {
    "AffineGrid": [[2, 2, 3], [4]],
    "BlackmanWindow": [[]],
    "CausalConvWithState": [[2, 2, 2], [2, 1, 2]],
    "CenterCropPad": [[2], [1]],
    "GroupNormalization": [[2, 2, 2], [2], [2]],
    "HammingWindow": [[]],
    "HannWindow": [[]],
    "LayerNormalization": [[2, 2], [2]],
    "LinearAttention": [[2, 2, 2]] * 3,
    "NegativeLogLikelihoodLoss": [[2, 2], [2]],
    "RMSNormalization": [[2, 2], [2]],
    "Range": [[]] * 3,
    "RotaryEmbedding": [[2, 2, 2, 2], [2, 2, 1], [2, 2, 1]],
    "SoftmaxCrossEntropyLoss": [[2, 2], [2]],
}
# These need no kernel: one becomes an initializer, and the other a Loop.
ALWAYS_RUN = ("Constant", "SequenceMap")


class Constraint(NamedTuple):
    """The types that some inputs and outputs, each given by a bit, may have."""

    inputs: int
    outputs: int
    types: frozenset[str]


Kernel = frozenset[Constraint]


def ports_of(variable: str, ports: Iterable[Any]) -> int:
    return sum(1 << index for index, port in enumerate(ports) if port.typeStr == variable and index < 16)


def listed_kernels(schema: Any, definitions: list[Any]) -> Iterator[Kernel]:
    for definition in definitions:
        first, last = definition.version_range
        if first == schema.since_version or first < schema.since_version <= last < OPEN_END:
            constraints = (
                Constraint(ports_of(variable, schema.inputs), ports_of(variable, schema.outputs), frozenset(types))
                for variable, types in definition.type_constraints.items()
            )
            yield frozenset(constraint for constraint in constraints if constraint.inputs or constraint.outputs)


def with_half(kernel: Kernel) -> Kernel:
    return frozenset(c._replace(types=c.types | {HALF}) if c.inputs and FLOAT in c.types else c for c in kernel)


def loads(node: onnx.NodeProto, inputs: list[onnx.ValueInfoProto], opset: int) -> bool:
    graph = helper.make_graph([node], "g", inputs, [onnx.ValueInfoProto(name=name) for name in node.output])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    except Exception:  # the runtime's errors have no base class of their own
        return False
    return True


def dtype_of(text: str) -> int:
    return int(onnx.TensorProto.DataType.Value(text.removeprefix("tensor(").rstrip(")").upper()))


def expanded_kernels(schema: Any, opset: int) -> Iterator[Kernel]:
    """One for each dtype of the first input with which a node loads. Other inputs have that dtype if they can."""
    needed = [port for port in schema.inputs if name_of(port.option) != "Optional"]
    shapes = SHAPES.get(schema.name, [[2, 2, 2, 2]] * len(needed))
    for first in sorted(schema.inputs[0].types):
        chosen = {port.typeStr: first if first in port.types else max(port.types) for port in needed}
        inputs = [
            helper.make_tensor_value_info(f"x{index}", dtype_of(chosen[port.typeStr]), shapes[index])
            for index, port in enumerate(needed)
        ]
        outputs = [f"y{index}" for index in range(schema.min_output)]
        node = helper.make_node(schema.name, [x.name for x in inputs], outputs, **ATTRIBUTES.get(schema.name, {}))
        if loads(node, inputs, opset):
            shared = {port.typeStr for port in needed if first in port.types}
            yield frozenset(Constraint(ports_of(variable, schema.inputs), 0, frozenset([first])) for variable in shared)


def has_body(schema: Any) -> bool:
    if schema.domain or not onnx.defs.has(schema.name, schema.since_version):
        return False
    standard = onnx.defs.get_schema(schema.name, schema.since_version)
    return bool(standard.has_function or standard.has_context_dependent_function)  # type: ignore[attr-defined]


def kernels_at(schema: Any, opset: int, definitions: dict[tuple[str, str], list[Any]]) -> set[Kernel]:
    if schema.name in ALWAYS_RUN:
        return {frozenset()}
    if schema.name == "CastLike":  # its body is a Cast, whose type variables have the same names
        return set(listed_kernels(schema, definitions["", "Cast"]))
    listed = set(listed_kernels(schema, definitions[schema.domain, schema.name]))
    if has_body(schema):
        return listed | set(expanded_kernels(schema, opset))
    return {with_half(kernel) for kernel in listed}


def merged(kernels: set[Kernel]) -> set[Kernel]:
    """Kernels that differ in one constraint only become one."""
    for ports in sorted({constraint[:2] for kernel in kernels for constraint in kernel}):
        types: dict[Kernel, frozenset[str]] = defaultdict(frozenset)
        others = set()
        for kernel in kernels:
            own = [constraint for constraint in kernel if constraint[:2] == ports]
            if own:
                types[kernel - {own[0]}] |= own[0].types
            else:
                others.add(kernel)
        kernels = others | {rest | {Constraint(*ports, united)} for rest, united in types.items()}
    return kernels


def type_set(types: Iterable[str]) -> int:
    kinds = {text.partition("(")[0] for text in types} - {"tensor", "opaque"}
    dtypes = {dtype_of(text) for text in types if text.startswith("tensor(")}
    return sum(1 << dtype for dtype in dtypes) | sum(1 << (32 + TYPE_KINDS[kind]) for kind in kinds)


def newest_opset() -> int:
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1])
    opsets = range(7, onnx.defs.onnx_opset_version() + 1)
    return max(opset for opset in opsets if loads(helper.make_node("Neg", ["x"], ["y"]), [x], opset))


def attribute_rows() -> Iterator[str]:
    own = (s for s in runtime.get_all_operator_schema() if s.domain in ("com.microsoft", "com.microsoft.nchwc"))
    for name, keys in sorted((f"{s.domain}::{s.name}", sorted(s.attributes)) for s in own):
        lines = textwrap.wrap(" ".join(keys), 110, drop_whitespace=False) or [""]
        texts = [f'"{line}"' for line in lines]
        separator = " " if len(name) + len(lines[0]) < 105 else "\n     "
        yield f'    {{"{name}",{separator}' + "\n     ".join(texts) + "},\n"


def main() -> None:
    definitions = defaultdict(list)
    for definition in runtime.get_all_opkernel_def():
        if definition.provider == "CPUExecutionProvider":
            definitions[definition.domain, definition.op_name].append(definition)
    versions = defaultdict(list)
    for schema in runtime.get_all_operator_schema():
        if schema.domain in DOMAINS:
            versions[f"{schema.domain}::{schema.name}" if schema.domain else schema.name].append(schema)

    newest = newest_opset()
    constraints, kernels = Pool("RuntimeConstraint runtime_constraints"), Pool("SchemaRun runtime_kernels")
    lines = []
    for name, schemas in sorted(versions.items()):
        assert len(name) < 52
        last = None
        for opset in range(min(schema.since_version for schema in schemas), newest + 1):
            schema = max((s for s in schemas if s.since_version <= opset), key=lambda s: s.since_version)
            found = merged(kernels_at(schema, opset, definitions))
            rows = sorted(sorted(f"{{{c.inputs}, {c.outputs}, 0x{type_set(c.types):X}}}" for c in k) for k in found)
            run = [f"{{{constraints.add(row)}, {len(row)}}}" for row in rows]
            if run != last:
                lines.append(f'    {{"{name}", {opset}, {{{kernels.add(run)}, {len(run)}}}}},\n')
            last = run
    parts = [
        f"/* Generated by tools/generate_runtime_kernels.py from onnxruntime {onnxruntime.__version__}. "
        "Do not edit. */\n"
        '#include "dialects/onnx/runtime/table.h"\n\n/* clang-format off */\n'
        f"const int64_t runtime_newest_opset = {newest};\n",
        constraints.text(),
        kernels.text(),
        "const RuntimeOp runtime_ops[] = {\n" + "".join(lines) + "};\n",
        "const RuntimeAttributes runtime_attributes[] = {\n" + "".join(attribute_rows()) + "};\n",
        "const size_t runtime_op_count = COUNT_OF(runtime_ops);\n"
        "const size_t runtime_attributes_count = COUNT_OF(runtime_attributes);\n",
    ]
    sys.stdout.write("\n".join(parts))


if __name__ == "__main__":
    main()
