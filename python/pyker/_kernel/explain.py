"""The text of `Kernel.explain`."""

from typing import NamedTuple, TypeAlias

from pyker._native import Device

_Sizes: TypeAlias = list[tuple[int, ...] | None]  # Global, local, offset.


class Preview(NamedTuple):
    """What a call would do."""

    device: Device
    reason: str
    obstacles: list[str]
    arguments: list[tuple[str, str, bool, bool]]  # Name, type, whether read, whether written.
    bound: _Sizes
    launched: _Sizes
    decisions: list[str]
    source: str


_USES = {(True, True): ", read and written", (True, False): ", read", (False, True): ", written"}


def _describe(sizes: _Sizes, without_local: str) -> str:
    global_size, local_size, offset = sizes
    text = f"global {global_size}, " + (f"local {local_size}" if local_size else without_local)
    return f"{text}, offset {offset}" if offset else text


def explain(name: str, preview: Preview) -> str:
    device = preview.device
    reason = "it is next in the list" if preview.obstacles else preview.reason
    place = f"{device.name} ({device.kind})" if device._runs_compiled_code else "the host, as Python"
    lines = [f"{name} runs on {place}, because {reason}."]
    lines += [f"  Passed over: {obstacle}." for obstacle in preview.obstacles]
    lines.append("Arguments:")
    lines += [
        f"  {argument}: {kind}{_USES.get((read, written), '')}"
        for argument, kind, read, written in preview.arguments
    ]
    lines.append("Work sizes:")
    lines.append(f"  as bound:    {_describe(preview.bound, 'no local size')}")
    if 0 in (preview.bound[0] or ()):
        lines.append("  as launched: nothing, since there are no work-items")
    elif device._runs_compiled_code:
        lines.append(f"  as launched: {_describe(preview.launched, 'local size left to the driver')}")
    if preview.decisions:
        lines.append("Decisions:")
        lines += [f"  {decision}" for decision in preview.decisions]
    return "\n".join(lines)
