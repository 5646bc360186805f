"""regraft beside its peers, against each target of docs/performance.md. `tools/bench` runs it."""
