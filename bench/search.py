"""The rule set `search` beside the default pipeline: the nodes left, and the time of inference under ONNX Runtime."""

import numpy as np
import onnx

from bench import latency, oracle
from bench.measure import Setup
from saturation.search_models import channels_last, low_rank_adapters

MODELS = {"low-rank adapters": (low_rank_adapters, 1024, 64), "channels last": (channels_last, 32, 4)}


def beside_default(setup: Setup) -> None:
    setup.report.table("Search", "Model", "Nodes", "Default", "Search", "Search, s", "Run over default")
    for name in setup.chosen(MODELS):
        build, full, quick = MODELS[name]
        original, default, found = (setup.work / f"{stem}.onnx" for stem in ("original", "default", "found"))
        model = build(setup.size(full, quick))
        onnx.save(model, original)
        shape = [size.dim_value for size in model.graph.input[0].type.tensor_type.shape.dim]
        np.savez(setup.work / "feed0.npz", x=np.random.default_rng(0).standard_normal(shape, np.float32))
        setup.run("run", original, "-o", default)
        seconds = setup.run("run", "-r", "search", original, "-o", found).cpu
        try:
            oracle.Reference(original).check(found)
        except oracle.Different as difference:
            setup.report.check(False, f"{name}: {difference}")
        nodes = [len(onnx.load(path).graph.node) for path in (original, default, found)]
        setup.report.check(nodes[2] < nodes[1], f"{name}: the search leaves no fewer nodes")
        setup.report.row(name, *nodes, seconds, latency.race(setup, default, found, True, 4)[0].ratio)
