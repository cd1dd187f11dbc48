"""What keeps a function out of a package."""

from __future__ import annotations

IMPORT_ADVICE = "`pyker compile` runs the file only with --import"


class Refusal(Exception):
    """The extension reports it at the line of `path`, or else at the function that is being compiled."""

    def __init__(self, message: str, note: str = "", path: str = "", line: int = 0, text: str = "") -> None:
        """`text` is that of the whole file."""
        super().__init__(message)
        self.message, self.note, self.path, self.line = message, note, path, line
        self.code = "".join(text.split("\n")[line - 1 : line])
