import resource
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

SECONDS, BYTES = 30, 1 << 30


@pytest.fixture(scope="session")
def capped(regraft):
    """Runs the program under a cap on CPU time and on address space; ASan reserves too much for the second."""
    has_asan = b"__asan_init" in Path(regraft.path).read_bytes()

    def run(*arguments, memory=BYTES, **options):
        def cap():
            resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
            if not has_asan:
                resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

        return regraft(*arguments, preexec_fn=cap, **options)

    return run


@pytest.fixture(scope="session")
def save_external():
    """Saves a model whose one weight is the 2,048 bytes of `location`, and returns those."""

    def save(path, location, **entries):
        array = np.arange(512, dtype=np.float32)
        weight = numpy_helper.from_array(array, "w")
        weight.ClearField("raw_data")
        weight.data_location = onnx.TensorProto.EXTERNAL
        for key, value in {"location": location, **entries}.items():
            weight.external_data.add(key=key, value=str(value))
        x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [512]) for name in "xy")
        nodes = [("Neg", ["x"], ["a"]), ("Neg", ["a"], ["b"]), ("Abs", ["w"], ["c"]), ("Sum", ["b", "c", "w"], ["y"])]
        graph = helper.make_graph([helper.make_node(*node) for node in nodes], "g", [x], [y], [weight])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString())
        return array.tobytes()

    return save
