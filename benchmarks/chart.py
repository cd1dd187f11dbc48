"""The ratios of a run, as a picture."""

from pathlib import Path

from matplotlib.figure import Figure


def draw(ratios: dict[str, dict[str, float]], title: str, path: Path) -> None:
    """`ratios` has, for each workload, our time divided by each peer's."""
    figure = Figure(figsize=(8, 1.8 + 0.25 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    peers = dict.fromkeys(peer for row in ratios.values() for peer in row)
    for peer, marker in zip(peers, "osD^vP*X", strict=False):
        points = [(row[peer], place) for place, row in enumerate(ratios.values()) if peer in row]
        axes.plot(*zip(*points, strict=True), marker, label=peer, alpha=0.8)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(lambda ratio, _: f"{ratio:g}" if ratio >= 1 else f"1/{1 / ratio:g}")
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.set(title=title, xlabel="pyker's time ÷ the peer's: left of the line, pyker is faster")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
