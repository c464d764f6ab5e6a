"""Offers a container capped at 512 MiB far more than it can serve, and checks every reply.

    python bench/load/overload.py target/release/enetd

It first measures what each kind of job costs, then sends jobs on a fixed random schedule, whatever
the replies, at `--factor` times the rate that would keep the container's one CPU busy. It exits
with 1 unless every reply is a 503 or the same answer as the idle server gave, and the server
survives and gives its memory back. It needs Linux and Docker, and pulls no image.
"""

import argparse
import collections
import contextlib
import json
import os
import random
import re
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from common import (
    MIB,
    Request,
    Server,
    as_arrow,
    as_csv,
    as_json,
    percentiles,
    regression,
    small_fit,
    table,
)

MAX_CLIENTS = 900


@dataclass
class Kind:
    name: str
    request: Request
    # Its part of the processor time that is asked for.
    share: float
    answer: Any = None
    cost: float = 0.0
    outcomes: collections.Counter[str] = field(default_factory=collections.Counter)
    seconds: list[float] = field(default_factory=list)


def kinds() -> list[Kind]:
    x, y = regression(50_000, 50)
    tall = table(x, y=y)
    matrix = as_json("/fit", x, y, **{"lambda": 0.1})
    classes = table(x[:20_000], y=(y[:20_000] > 0).astype(float))
    groups = table(x[:20_000, :10], y=y[:20_000], g=np.arange(20_000) // 100)
    return [
        Kind("small /fit", small_fit(), 0.001),
        Kind("JSON /fit", matrix, 0.02),
        Kind("CSV /path", as_csv("/path?target=y", tall), 0.02),
        Kind("Arrow /cv", as_arrow("/cv?target=y", tall), 0.009),
        Kind("binomial /cv", as_arrow("/cv?target=y&family=binomial", classes), 0.55),
        Kind("wide /cv", as_json("/cv", *regression(150, 3000)), 0.3),
        Kind("/batch", as_arrow("/batch?target=y&group_by=g&task=cv", groups), 0.1),
    ]


def docker(*arguments: str) -> str:
    return subprocess.check_output(["docker", *arguments], text=True).strip()


@contextlib.contextmanager
def container(binary: Path, port: int, workers: int) -> Iterator[tuple[Server, str]]:
    """Runs the binary in an image that holds only it and its libraries."""
    libraries = re.findall(r"(/\S+) \(", subprocess.check_output(["ldd", binary], text=True))
    with tempfile.NamedTemporaryFile(suffix=".tar") as archive:
        with tarfile.open(archive.name, "w", dereference=True) as tar:
            tar.add(binary, "enetd")
            for library in libraries:
                tar.add(library)
        image = docker("import", archive.name)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(docker, "rmi", image)
        limits = ["--memory", "512m", "--memory-swap", "512m", "--cpus", "1"]
        command = ["/enetd", "--listen", f"127.0.0.1:{port}", "--workers", str(workers)]
        # On the host's network, so that no proxy stands between a reset and the client.
        name = docker("run", "--detach", "--network", "host", *limits, image, *command)
        cleanup.callback(docker, "rm", "--force", name)
        server = Server(port, int(docker("inspect", "--format", "{{.State.Pid}}", name)))
        server.await_ready()
        yield server, name


def processor_seconds(server: Server) -> float:
    user, system = Path(f"/proc/{server.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def untimed(reply: bytes) -> Any:
    return json.loads(reply, object_hook=lambda fields: fields | {"timing": None})


def calibrate(server: Server, kind: Kind) -> None:
    kind.answer = untimed(server.post(kind.request)[1])
    start, count = processor_seconds(server), 0
    while processor_seconds(server) - start < 0.3:
        server.answer(kind.request)
        count += 1
    kind.cost = (processor_seconds(server) - start) / count


def send(server: Server, kind: Kind) -> str:
    start = time.perf_counter()
    try:
        status, reply = server.post(kind.request)
    except Exception as error:
        return type(error).__name__
    if status == 200:
        kind.seconds.append(time.perf_counter() - start)
        return "200" if untimed(reply) == kind.answer else "wrong"
    return str(status)


def offer(server: Server, mix: list[Kind], factor: float, seconds: float) -> None:
    rates = [factor * kind.share / kind.cost for kind in mix]
    schedule, places = random.Random(0), threading.Semaphore(MAX_CLIENTS)
    counting = threading.Lock()

    def client(kind: Kind) -> None:
        outcome = send(server, kind)
        with counting:
            kind.outcomes[outcome] += 1
        places.release()

    with ThreadPoolExecutor(MAX_CLIENTS) as clients:
        due = time.monotonic()
        end = due + seconds
        while (due := due + schedule.expovariate(sum(rates))) < end and time.monotonic() < end:
            time.sleep(max(0, due - time.monotonic()))
            if places.acquire(blocking=False):
                clients.submit(client, schedule.choices(mix, rates)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--port", type=int, default=18330)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--factor", type=float, default=11)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    mix = kinds()
    with container(arguments.binary, arguments.port, arguments.workers) as (server, name):
        before = server.memory("VmRSS")
        for kind in mix:
            calibrate(server, kind)
        offer(server, mix, arguments.factor, arguments.seconds)
        for kind in mix:
            size = len(kind.request.body) / MIB
            print(f"{kind.name}, {size:.2f} MiB, {1000 * kind.cost:.2f} ms: {dict(kind.outcomes)}")
            print(f"    200s: {percentiles(kind.seconds) if kind.seconds else 'none'}")
        asked = sum(kind.cost * kind.outcomes.total() for kind in mix) / arguments.seconds
        served = sum(kind.cost * kind.outcomes["200"] for kind in mix)
        print(f"asked for {asked:.1f} CPUs of work; served {served:.0f} CPU seconds of it")
        state = docker("inspect", "--format", "{{.State.Status}} {{.State.OOMKilled}}", name)
        if state != "running false":
            sys.exit(f"the container's status and OOMKilled are: {state}")
        time.sleep(5)
        peak, after = server.memory("VmHWM"), server.memory("VmRSS")
        reserved = server.metric("memory_reserved_bytes")
        print(
            f"budget {server.metric('memory_limit_bytes') / MIB:.0f} MiB, {reserved:.0f} reserved"
        )
        print(f"resident: {before:.0f} MiB before, {peak:.0f} at the peak, {after:.0f} 5 s after")
    outcomes = {outcome for kind in mix for outcome in kind.outcomes}
    if outcomes != {"200", "503"} or reserved or after > peak / 3:
        sys.exit("failed")


if __name__ == "__main__":
    main()
