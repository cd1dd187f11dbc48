"""Timing that treats every library alike: the wall clock around a batch of calls and one wait."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

BATCH_SECONDS = 0.04
SLOW_REPEATS = 3


@dataclass
class Contender:
    name: str
    is_ours: bool
    call: Callable[[], object]
    wait: Callable[[], object]
    samples: list[float] = field(default_factory=list)

    def seconds_a_call(self, calls: int) -> float:
        call = self.call
        start = time.perf_counter()
        for _ in range(calls):
            call()
        self.wait()
        return (time.perf_counter() - start) / calls

    @property
    def median(self) -> float:
        return statistics.median(self.samples)


def race(contenders: Sequence[Contender], repeats: int, calls: int | None) -> None:
    """Interleaves them, so that drift in the machine's speed reaches all. By default a batch fills 40 ms."""
    estimates = [min(each.seconds_a_call(1) for _ in range(2)) for each in contenders]
    for repeat in range(repeats):
        for contender, estimate in zip(contenders, estimates, strict=True):
            if estimate > 3 * BATCH_SECONDS and repeat >= SLOW_REPEATS:
                continue
            # Untimed: this call pays for taking the hardware over from the last library.
            contender.seconds_a_call(1)
            contender.samples.append(contender.seconds_a_call(calls or math.ceil(BATCH_SECONDS / estimate)))


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} us" if seconds < 2e-4 else f"{seconds * 1e3:.3f} ms"


def print_table(contenders: Sequence[Contender]) -> None:
    peers = [each for each in contenders if not each.is_ours]
    print(f"  {'':32}{'median':>12}" + "".join(f"{'/ ' + peer.name:>15}" for peer in peers))
    for each in contenders:
        ratios = [f"{each.median / peer.median:15.2f}" for peer in peers if each.is_ours]
        print(f"  {each.name:32}{duration(each.median):>12}" + "".join(ratios))


def ratios_of(contenders: Sequence[Contender], name: str = "pyker") -> dict[str, float]:
    """That contender's time divided by each peer's."""
    ours = next((each for each in contenders if each.name == name), None)
    return {peer.name: ours.median / peer.median for peer in contenders if ours and not peer.is_ours}
