"""Benchmarks: `uv run python -m bench --help`. docs/performance.md explains them."""
