"""Measures the product. `docs/benchmarks.md` gives the methods and the current figures."""
