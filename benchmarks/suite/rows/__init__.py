"""The parts of benchmarks/rows.py."""
