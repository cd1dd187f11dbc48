"""The text of `Jitted.explain`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pyker._native import Device


class Preview(NamedTuple):
    """What a call would do."""

    device: Device
    reason: str
    remarks: list[tuple[str, int, str, str]]  # The file, the line, its code, and what became of it.
    source: Callable[[], str]


def explain(name: str, preview: Preview) -> str:
    device = preview.device
    place = f"{device.name} ({device.kind})" if device._runs_compiled_code else "the host, as Python"
    lines = [f"{name} runs on {place}, because {preview.reason}."]
    by_line: dict[tuple[str, int, str], dict[str, None]] = {}
    for file, line, code, text in preview.remarks:
        by_line.setdefault((file, line, code), {})[text] = None
    for (file, line, code), texts in sorted(by_line.items()):
        lines.append(f"{Path(file).name}:{line}: {code.strip()}")
        lines += [f"  {text}" for text in texts]
    return "\n".join(lines)
