"""Times short requests while long jobs hold every core, and how soon stopped jobs free theirs.

python bench/load/latency.py target/release/enetd
"""

import argparse
import dataclasses
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import Request, Server, as_arrow, percentiles, regression, serve, small_fit, table

WORKERS = 2


def long_jobs() -> dict[str, Request]:
    """Jobs of several seconds or more, each spending them in different code."""
    x, y = regression(20_000, 200)
    classes = table(x, y=(y > 0).astype(float))
    x, y = regression(600, 6000)
    wide = table(x, y=y)
    x, y = regression(1500, 500)
    square = table(x, y=y)
    x, y = regression(40_000, 30)
    groups = table(x, y=(y > 0).astype(float), g=np.arange(len(y)) // 200)
    binomial = "target=y&family=binomial"
    return {
        "binomial /cv": as_arrow(f"/cv?{binomial}&folds=100&n_lambdas=500", classes),
        "wide /cv": as_arrow("/cv?target=y&folds=100&n_lambdas=300", wide),
        "/batch": as_arrow(f"/batch?{binomial}&group_by=g&task=cv&folds=50", groups),
        "Clarabel /path": as_arrow("/path?target=y&solver=clarabel", square),
    }


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def await_idle(server: Server) -> None:
    while server.metric("jobs_running"):
        time.sleep(0.0005)


def short_behind_long(server: Server, job: Request, seconds: float) -> None:
    """Two long jobs for each worker, one running and one queued, and a new one each second."""
    small, fits, probes = small_fit(), [], []
    clients = [server.begin(job) for _ in range(2 * WORKERS)]
    for _ in range(round(seconds)):
        clients.append(server.begin(job))
        end = time.monotonic() + 1
        while time.monotonic() < end:
            fits.append(timed(lambda: server.answer(small)))
            probes.append(timed(lambda: server.get("/readyz")))
            time.sleep(0.005)
        if server.metric("jobs_running") < WORKERS:
            raise RuntimeError("the long jobs ended too soon")
    for client in clients:
        client.close()
    await_idle(server)
    print(f"  small /fit   {percentiles(fits)}\n  /readyz      {percentiles(probes)}")


def stopping(server: Server, job: Request, repeats: int) -> None:
    """From a disconnect or a deadline, at various points of the job, until its thread is free."""
    disconnects, deadlines = [], []
    for delay in np.linspace(0.03, 0.4, repeats):
        client = server.begin(job)
        time.sleep(delay)
        client.close()
        disconnects.append(timed(lambda: await_idle(server)))

        start = time.perf_counter()
        status, _ = server.post(
            dataclasses.replace(job, path=f"{job.path}&timeout_ms={delay * 1000:.0f}")
        )
        await_idle(server)
        deadlines.append(time.perf_counter() - start - delay)
        if status != 504:
            raise RuntimeError(f"a deadline gave {status}")
    print(f"  disconnect   {percentiles(disconnects)}\n  deadline     {percentiles(deadlines)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--port", type=int, default=18310)
    parser.add_argument("--seconds", type=int, default=5, help="of short requests, for each job")
    parser.add_argument("--repeats", type=int, default=10, help="of each way to stop each job")
    arguments = parser.parse_args()
    with serve(arguments.binary, arguments.port, "--workers", str(WORKERS)) as server:
        for name, job in long_jobs().items():
            print(name)
            short_behind_long(server, job, arguments.seconds)
            stopping(server, job, arguments.repeats)


if __name__ == "__main__":
    main()
