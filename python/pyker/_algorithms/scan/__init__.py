"""Scans, and the algorithms that have a scan's structure."""
