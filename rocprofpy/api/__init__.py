"""Profiling from inside a Python program. `rocprofpy` itself exports what is public."""
