"""The kernel-language code that the compiler embeds. The package has it too, as `pyker._prelude`."""
