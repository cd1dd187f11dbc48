"""The `host` device, which is CPython itself."""
