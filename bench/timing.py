"""The one rule by which everything is timed."""

from collections.abc import Callable

# Runs go on until they reach both limits of one of these pairs of a count and seconds in all.
ENOUGH = [(30, 0.0), (3, 0.3), (2, 2.0)]


def best_time(run: Callable[[], float], hopeless: float = float("inf")) -> float:
    """The least of several runs' seconds. A first run that takes `hopeless` is not repeated."""
    times = [run()]
    while times[0] < hopeless and not any(
        len(times) >= count and sum(times) >= seconds for count, seconds in ENOUGH
    ):
        times.append(run())
    return min(times)
