"""What the load measurements share: a server to start, a client, and data with known answers."""

import contextlib
import http.client
import io
import json
import re
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

MIB = 1 << 20
JSON = "application/json"
CSV = "text/csv"
ARROW = "application/vnd.apache.arrow.stream"


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes
    content_type: str = JSON


@dataclass(frozen=True)
class Server:
    port: int
    pid: int

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=330)

    def get(self, path: str) -> str:
        with contextlib.closing(self.connect()) as connection:
            connection.request("GET", path)
            return connection.getresponse().read().decode()

    def begin(self, request: Request) -> http.client.HTTPConnection:
        """Sends a request, and leaves its reply unread."""
        connection = self.connect()
        connection.request(
            "POST", request.path, request.body, {"content-type": request.content_type}
        )
        return connection

    def post(self, request: Request) -> tuple[int, bytes]:
        with contextlib.closing(self.begin(request)) as connection:
            reply = connection.getresponse()
            return reply.status, reply.read()

    def answer(self, request: Request) -> Any:
        status, body = self.post(request)
        if status != 200:
            raise RuntimeError(f"{request.path} gave {status}: {body.decode()}")
        return json.loads(body)

    def metric(self, series: str) -> float:
        found = re.search(rf"^enetd_{re.escape(series)} (\S+)$", self.get("/metrics"), re.MULTILINE)
        return float(found[1]) if found else 0.0

    def memory(self, field: str) -> float:
        """A field of /proc/PID/status in MiB: VmRSS is resident memory, and VmHWM its peak."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024

    def await_ready(self) -> None:
        for _ in range(200):
            with contextlib.suppress(OSError):
                self.get("/readyz")
                return
            time.sleep(0.05)
        raise RuntimeError("the server did not start")


@contextlib.contextmanager
def serve(binary: Path, port: int, *flags: str) -> Iterator[Server]:
    command = [str(binary), "--listen", f"127.0.0.1:{port}", *flags]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            server = Server(port, process.pid)
            server.await_ready()
            yield server
        finally:
            process.kill()


def regression(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(rows + columns)
    x = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    return x, x[:, :10].sum(axis=1) + 3 * random.normal(size=rows)


def as_json(route: str, x: np.ndarray, y: np.ndarray, /, **options: Any) -> Request:
    return Request(route, json.dumps({"x": x.tolist(), "y": y.tolist(), **options}).encode())


def table(x: np.ndarray, **others: np.ndarray) -> pa.Table:
    return pa.table({**{f"x{index}": column for index, column in enumerate(x.T)}, **others})


def as_arrow(path: str, data: pa.Table) -> Request:
    body = io.BytesIO()
    with pa.ipc.new_stream(body, data.schema) as writer:
        writer.write_table(data)
    return Request(path, body.getvalue(), ARROW)


def as_csv(path: str, data: pa.Table) -> Request:
    body = io.BytesIO()
    pyarrow.csv.write_csv(data, body)
    return Request(path, body.getvalue(), CSV)


def small_fit() -> Request:
    return as_json("/fit", *regression(120, 12), **{"lambda": 0.1})


def percentiles(seconds: list[float]) -> str:
    median, tail, worst = 1000 * np.percentile(seconds, [50, 99, 100])
    return f"median {median:.1f} ms, p99 {tail:.1f} ms, worst {worst:.1f} ms (n = {len(seconds)})"
