"""Timings and accuracy beside other tools. `make bench ONLY=name` runs one suite."""
