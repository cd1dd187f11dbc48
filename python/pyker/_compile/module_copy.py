"""One file of the Python that a package carries."""

from __future__ import annotations

import copy
import itertools
from typing import Any

from .sources import SourceFile

_UNCHECKED = "\n".join(f"# {mark}" for mark in ("ruff: noqa", "mypy: ignore-errors", "fmt: off"))


class ModuleCopy:
    """The carried copy of one of the user's modules."""

    def __init__(self, file: SourceFile, names: dict[str, Any], stem: str) -> None:
        self.file, self.names, self.stem = file, names, stem
        self.carried: set[str] = set()
        self.heading: list[str] = []
        # With the lines that they come from.
        self.statements: dict[str, float] = {}
        self._own_names: dict[str, str] = {}

    def state(self) -> dict[str, Any]:
        return {key: copy.copy(vars(self)[key]) for key in ("carried", "heading", "statements", "_own_names")}

    def own_name(self, word: str) -> str:
        """One that the user's code does not have."""
        name = "_" + word
        while name in self.file.text:
            name += "_"
        return name

    def helper(self, word: str, definition: str) -> str:
        """The name that `definition` gives to its `{}`, at the top of the file."""
        if word not in self._own_names:
            self._own_names[word] = self.own_name(word)
            self.heading.append(definition.replace("{}", self._own_names[word], 1))
        return self._own_names[word]

    def library(self, name: str) -> str:
        return self.helper(name.replace(".", "_"), f"import {name} as {{}}")

    def line_of(self, name: str) -> int:
        binding = self.file.last_binding(name)
        return binding.lines[0] if binding else 0

    def text(self) -> str:
        note = f"# Copied from {self.file.shown!r} by `pyker compile`.\n{_UNCHECKED}"
        parts = [note, "from __future__ import annotations", *self.heading]
        parts += sorted(self.statements, key=self.statements.__getitem__)
        text = parts[0]
        for previous, part in itertools.pairwise(parts):
            text += ("\n\n\n" if "\n" in previous + part else "\n") + part.rstrip("\n")
        return text + "\n"
