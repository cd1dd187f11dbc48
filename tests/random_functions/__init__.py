"""Seeded NumPy functions, which `pk.jit` must run as Python does.

Every value is a small whole number, so no order of a sum changes a result, and results are compared exactly.
"""
