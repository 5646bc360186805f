#!/usr/bin/env python3
"""Prints src/dialects/onnx/schema/table.c, from the schemas of the installed `onnx` package.

It adds the one operator that ONNX Runtime's tools write into the default domain.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import onnx
from onnx.defs import OpSchema
from onnxruntime.capi import _pybind_state as runtime

ANY_COUNT = 255  # SCHEMA_ANY_COUNT
TYPE_KINDS = {"seq": 1, "optional": 2, "map": 3, "sparse_tensor": 4}  # as in TypeKind
FORMS = {"Single": "PORT_SINGLE", "Optional": "PORT_OPTIONAL", "Variadic": "PORT_VARIADIC"}


class Pool:
    """The rows of one C array. A run of rows that is already there is used again."""

    def __init__(self, declaration: str) -> None:
        self.declaration = declaration
        self.rows: list[str] = []

    def add(self, run: Sequence[str]) -> int:
        for start in range(len(self.rows) - len(run) + 1):
            if self.rows[start : start + len(run)] == run:
                return start
        self.rows += run
        return len(self.rows) - len(run)

    def text(self) -> str:
        lines = [""]
        for row in self.rows:
            if len(lines[-1]) + len(row) > 115:
                lines.append("")
            lines[-1] += f" {row},"
        return f"const {self.declaration}[] = {{\n" + "".join(f"   {line}\n" for line in lines) + "};\n"


def name_of(member: object) -> str:
    """Of a member of an enumeration, whose type stubs give it no `name`."""
    return str(member).rpartition(".")[2]


def type_set(types: Sequence[str]) -> str:
    bits = 0
    for text in types:
        kind, _, element = text.partition("(")
        if kind == "tensor":
            bits |= 1 << onnx.TensorProto.DataType.Value(element.rstrip(")").upper())
        else:
            bits |= 1 << (32 + TYPE_KINDS[kind])
    return f"0x{bits:09X}"


def attribute_row(attribute: OpSchema.Attribute) -> str:
    need, number, text = "NEED_REQUIRED" if attribute.required else "NEED_OPTIONAL", "0", ""
    if attribute.default_value.type:
        need = "NEED_DEFAULT"
        value = onnx.helper.get_attribute_value(attribute.default_value)
        if isinstance(value, int):
            assert abs(value) < 2**53
            number = str(value)
        elif isinstance(value, float):
            number = "NAN" if repr(value) == "nan" else repr(value)
        else:
            items = value if isinstance(value, list) else [value]
            text = " ".join(item.decode() if isinstance(item, bytes) else str(item) for item in items)
    assert len(attribute.name) < 32 and len(text) < 22
    return f'{{"{attribute.name}", ATTR_{name_of(attribute.type)}, {need}, "{text}", {number}}}'


class Tables:
    def __init__(self) -> None:
        self.type_sets = Pool("TypeSet schema_type_sets")
        self.ports = Pool("SchemaPort schema_ports")
        self.attrs = Pool("SchemaAttr schema_attrs")
        self.versions: list[str] = []
        self.ops = Pool("SchemaOp schema_ops")

    def add_ports(self, ports: Sequence[OpSchema.FormalParameter], variables: dict[str, int]) -> str:
        rows = []
        for port in ports:
            variables.setdefault(port.type_str, self.type_sets.add([type_set(sorted(port.types))]))
            mixed = name_of(port.option) == "Variadic" and not port.is_homogeneous
            form = "PORT_MIXED" if mixed else FORMS[name_of(port.option)]
            assert len(port.name) < 30
            rows.append(f'{{"{port.name}", {form}, {list(variables).index(port.type_str)}}}')
        return f"{{{self.ports.add(rows)}, {len(rows)}}}"

    def version_row(self, schema: OpSchema) -> str:
        variables: dict[str, int] = {}
        inputs, outputs = self.add_ports(schema.inputs, variables), self.add_ports(schema.outputs, variables)
        attrs = [attribute_row(attribute) for _, attribute in sorted(schema.attributes.items())]
        limits = (schema.min_input, schema.max_input, schema.min_output, schema.max_output)
        counts = ", ".join(str(min(limit, ANY_COUNT)) for limit in limits)
        assert len(variables) <= 8 and len(schema.inputs) <= 16 and len(self.type_sets.rows) <= 256
        types = ", ".join(map(str, variables.values()))
        return (
            f"{{{schema.since_version}, {int(schema.deprecated)}, {counts}, {inputs}, {outputs}, "
            f"{{{self.attrs.add(attrs)}, {len(attrs)}}}, {{{types}}}}}"
        )

    def add_operator(self, name: str, domain: int, schemas: list[OpSchema]) -> None:
        assert len(name) < 42
        self.ops.rows.append(f'{{"{name}", {domain}, {{{len(self.versions)}, {len(schemas)}}}}}')
        for schema in sorted(schemas, key=lambda schema: schema.since_version):
            self.versions.append(f"    {self.version_row(schema)}, /* {schema.name} */\n")


def simplified_layer_normalization() -> OpSchema:
    (own,) = (schema for schema in runtime.get_all_operator_schema() if schema.name == "SimplifiedLayerNormalization")

    def port(given: Any) -> OpSchema.FormalParameter:
        option = getattr(OpSchema.FormalParameterOption, name_of(given.option))
        return OpSchema.FormalParameter(given.name, given.typeStr, param_option=option)

    return OpSchema(
        own.name,
        own.domain,
        own.since_version,
        inputs=[port(given) for given in own.inputs],
        outputs=[port(given) for given in own.outputs],
        type_constraints=[(each.type_param_str, each.allowed_type_strs, "") for each in own.type_constraints],
        attributes=[
            OpSchema.Attribute(name, onnx.AttributeProto.FromString(given._default_value))
            for name, given in own.attributes.items()
        ],
    )


def main() -> None:
    operators: dict[str, list[OpSchema]] = defaultdict(list)
    for schema in [*onnx.defs.get_all_schemas_with_history(), simplified_layer_normalization()]:
        operators[f"{schema.domain}::{schema.name}" if schema.domain else schema.name].append(schema)
    domains = sorted({schemas[0].domain for schemas in operators.values()})
    tables = Tables()
    for name, schemas in sorted(operators.items()):
        tables.add_operator(name, domains.index(schemas[0].domain), schemas)

    newest = onnx.defs.C.schema_version_map()
    domain_rows = Pool("SchemaDomain schema_domains")
    domain_rows.rows = [f'{{"{domain}", {newest[domain][1]}}}' for domain in domains]
    ir_versions = Pool("uint8_t schema_ir_versions")
    ir_versions.rows = [
        str(min(release[1] for release in onnx.helper.VERSION_TABLE if release[2] >= opset))
        for opset in range(newest[""][1] + 1)
    ]
    parts = [
        f"/* Generated by tools/generate_onnx_schemas.py from onnx {onnx.__version__}. Do not edit. */\n"
        '#include <math.h>\n\n#include "dialects/onnx/schema/schema.h"\n\n/* clang-format off */',
        *(pool.text() for pool in (domain_rows, ir_versions, tables.type_sets, tables.ports, tables.attrs)),
        "const Schema schema_versions[] = {\n" + "".join(tables.versions) + "};\n",
        tables.ops.text(),
        "const size_t schema_domain_count = COUNT_OF(schema_domains), schema_op_count = COUNT_OF(schema_ops);\n",
    ]
    sys.stdout.write("\n".join(parts))


if __name__ == "__main__":
    main()
