"""Timings and accuracy, run by hand: see docs/benchmarks.md."""
