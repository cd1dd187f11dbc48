"""Kernels, tasks and externs, as Python objects."""
