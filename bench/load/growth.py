"""Measures each route's time and peak memory at one size and at ten times that size.

python bench/load/growth.py target/release/enetd
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import MIB, Request, as_arrow, as_csv, as_json, regression, serve, table


def requests(scale: int, model: object) -> Iterator[tuple[str, Request]]:
    x, y = regression(10_000 * scale, 40)
    data = table(x, y=y)
    yield "/fit, JSON rows", as_json("/fit", x, y, **{"lambda": 0.1})
    yield "/fit, CSV rows", as_csv("/fit?target=y&lambda=0.1", data)
    yield "/path, Arrow rows", as_arrow("/path?target=y", data)
    yield "/cv, Arrow rows", as_arrow("/cv?target=y", data)
    classes = table(x, y=(y > 0).astype(float))
    yield "binomial /path, Arrow rows", as_arrow("/path?target=y&family=binomial", classes)
    yield "/moments, Arrow rows", as_arrow("/moments?target=y", data)
    rows = {"table": table(x).to_pydict(), "model": model}
    yield "/predict, JSON rows", Request("/predict", json.dumps(rows).encode())
    groups = table(x, y=y, g=np.arange(len(y)) // 100)
    yield "/batch, Arrow groups", as_arrow("/batch?target=y&group_by=g&lambda=0.1", groups)
    yield "/path, JSON columns", as_json("/path", *regression(100, 2000 * scale))


def measure(binary: Path, port: int, request: Request) -> tuple[float, float]:
    """A new server's peak memory over its idle memory for one request, and the best of 3 times."""
    with serve(binary, port) as server:
        idle, times, peaks = server.memory("VmRSS"), [], []
        for _ in range(3):
            start = time.perf_counter()
            status, reply = server.post(request)
            times.append(1000 * (time.perf_counter() - start))
            peaks.append(server.memory("VmHWM") - idle)
            if status != 200:
                raise RuntimeError(reply.decode())
    return min(times), peaks[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--port", type=int, default=18320)
    arguments = parser.parse_args()
    x, y = regression(1000, 40)
    with serve(arguments.binary, arguments.port) as server:
        model = server.answer(as_arrow("/fit?target=y&lambda=0.1", table(x, y=y)))["model"]

    print("| Route, and what grows | Body (MiB) | Time (ms) | Growth | Memory (MiB) | Growth |")
    print("|---|---|---|---|---|---|")
    for (name, usual), (_, large) in zip(requests(1, model), requests(10, model), strict=True):
        ms, mib = measure(arguments.binary, arguments.port, usual)
        large_ms, large_mib = measure(arguments.binary, arguments.port, large)
        print(
            f"| {name} | {len(usual.body) / MIB:.0f} → {len(large.body) / MIB:.0f} "
            f"| {ms:.1f} → {large_ms:.0f} | {large_ms / ms:.1f}× "
            f"| {mib:.0f} → {large_mib:.0f} | {large_mib / mib:.1f}× |"
        )


if __name__ == "__main__":
    main()
