"""The benchmarks. `tools/bench` runs them; options.py lists the parts."""
