"""Folding and inference, checked against ONNX's backend tests and by what real models compute."""

from collections import defaultdict

import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import backend_cases as backend
from inferred_types import all_values, contradicts, is_complete, session_with_all_values, show_types, symbol_values

pytestmark = [pytest.mark.slow, pytest.mark.python_bound]


@pytest.fixture(scope="module", params=["package", "debian"])
def cases(request):
    if request.param == "debian" and not backend.TEST_DATA.is_dir():
        pytest.skip("libonnx-testdata is not installed")
    return list(backend.package_cases() if request.param == "package" else backend.debian_cases())


def differences(case, found, expected):
    return [text for pair in zip(found, expected, strict=True) if (text := backend.difference(case, *pair))]


def test_cases_fold_to_their_outputs(regraft, cases, tmp_path):
    cases = [case for case in cases if case.is_deterministic()]
    (tmp_path / "in").mkdir()
    for case in cases:
        onnx.save(backend.with_constants(case), tmp_path / "in" / f"{case.name}.onnx")
    (tmp_path / "fold.rules").write_text("use onnx\npipeline default { fold }\n")
    regraft(
        "run", "-r", tmp_path / "fold.rules", "--set", f"fold_limit={2**30}", tmp_path / "in", "-o", tmp_path / "out"
    )

    right, wrong = 0, {}
    for case in cases:
        found = backend.folded_outputs(onnx.load(tmp_path / "out" / f"{case.name}.onnx"))
        if found is None:
            continue
        faults = differences(case, found, case.outputs)
        right += not faults
        if faults and case.name.startswith("test_logsoftmax_small_log_probability") and "_expanded" in case.name:
            # These compute Log(ReduceSum(Exp(x))), which rounds to 0, yet expect what LogSoftmax itself gives.
            faults = differences(case, found, ReferenceEvaluator(backend.with_constants(case)).run(None, {}))
        if faults:
            wrong[case.name] = faults[0]
    print(f"{right} of {len(cases)} cases fold to their expected outputs")
    assert not wrong
    assert right >= 0.85 * len(cases)


def without_declared_shapes(case, symbols):
    """Only small inputs are constants. If `symbols` is a dictionary, the others' sizes become names in it."""
    model = backend.with_constants(case, lambda array: array.size <= 8)
    del model.graph.value_info[:]
    for port in model.graph.output:
        port.ClearField("type")
    for port in model.graph.input if symbols is not None else []:
        for dim in port.type.tensor_type.shape.dim:
            if dim.HasField("dim_value"):
                symbols[f"n{dim.dim_value}"] = dim.dim_value
                dim.dim_param = f"n{dim.dim_value}"
    return model


def add_prefix(graph, prefix):
    for named in [*graph.input, *graph.output, *graph.initializer, *graph.value_info]:
        named.name = prefix + named.name
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [name and prefix + name for name in names]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                add_prefix(attribute.g, prefix)


def side_by_side(models):
    """One model for many of the same opsets, so that the program starts only once."""
    graph = onnx.GraphProto(name="all")
    for prefix, model in models:
        add_prefix(model.graph, prefix)
        graph.MergeFrom(model.graph)
    return onnx.helper.make_model(graph, opset_imports=models[0][1].opset_import)


# By default less is known: axes of one name may differ, and an input that is declared as a scalar may be any tensor.
@pytest.mark.parametrize(
    ("symbolic", "flags", "share"),
    [(False, [], 0.85), (True, ["--trust-shapes"], 0.85), (True, [], 0.84)],
    ids=["numbers", "trusted names", "names"],
)
def test_inferred_types_fit_the_outputs(regraft, cases, tmp_path, symbolic, flags, share):
    symbols, groups = {}, defaultdict(list)
    for number, case in enumerate(cases):
        opsets = tuple((opset.domain, opset.version) for opset in case.model.opset_import)
        groups[opsets].append((f"c{number}_", without_declared_shapes(case, symbols if symbolic else None)))
    types = {}
    for models in groups.values():
        onnx.save(side_by_side(models), tmp_path / "all.onnx")
        types |= show_types(regraft, tmp_path / "all.onnx", *flags)

    found = [
        (case.name, types.get(f"c{number}_{port.name}", "?"), array)
        for number, case in enumerate(cases)
        for port, array in zip(case.model.graph.output, case.outputs, strict=True)
    ]
    assert not [(name, text, array.shape) for name, text, array in found if contradicts(text, array, symbols)]
    complete = sum(is_complete(text) for _, text, _ in found)
    print(f"{complete} of {len(found)} outputs have their whole type")
    assert complete >= share * len(found)


@pytest.mark.parametrize(("flags", "share"), [(["--trust-shapes"], 0.95), ([], 0.91)], ids=["trusted", "default"])
def test_inferred_types_fit_real_models(regraft, shared, same, flags, share):
    complete = total = 0
    for path in sorted((shared / "onnx/models").glob("*.onnx")):
        model, types = onnx.load(path), show_types(regraft, path, *flags)
        session = session_with_all_values(model)
        computed = [name for node in model.graph.node if node.op_type != "Constant" for name in node.output]
        for feed in same.load_feeds(path, model.graph):
            symbols, values = symbol_values(model, feed), all_values(session, feed)
            found = [(name, types.get(name, "?")) for name in computed if name in values]
            assert not [(path.name, name, text) for name, text in found if contradicts(text, values[name], symbols)]
            complete += sum(is_complete(text) for _, text in found)
            total += len(found)
    print(f"{complete} of {total} values have their whole type")
    assert complete >= share * total > 0
