"""What a case yields, and how it fails."""

import math
import time
from collections.abc import Callable, Iterator, Sequence

# What was measured, and its value with the unit.
Figures = Iterator[tuple[str, str]]


class Failure(Exception):
    """The gateway did something wrong, so no figure would mean anything."""


def check(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def wait_for(what: str, is_done: Callable[[], bool], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not is_done():
        check(time.monotonic() < deadline, f"waited {seconds:.0f} s for {what}")
        time.sleep(0.1)


def percentile(values: Sequence[float], rank: int) -> float:
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def us(seconds: float) -> str:
    return f"{seconds * 1e6:,.0f} µs"


def rate(per_second: float) -> str:
    return f"{per_second:,.0f}/s"


def mib(size: int) -> str:
    return f"{size / 2**20:.1f} MiB"
