"""Synthesises the benchmark's tasks from a seed."""
