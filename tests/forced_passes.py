"""Environments that force a pass on or off."""

OPTIONAL_PASSES = [
    "specialise_layout",
    "simplify_by_ranges",
    "peel_interior",
    "narrow_indices",
    "sink_index_wraps",
    "hoist_invariant_loads",
    "narrow_floats",
    "simplify_by_signs",
    "simplify_control_flow",
    "expand_powers",
    "defer_checks",
    "unroll_for_registers",
    "stream_stores",
]
FORCED = [{"PYKER_SKIP": name} for name in OPTIONAL_PASSES]
FORCED += [{"PYKER_WIDTH": width, "PYKER_LANES": lanes} for width in (2, 16) for lanes in ("always", "never")]


def name_of(variables):
    return "-".join(map(str, variables.values()))
