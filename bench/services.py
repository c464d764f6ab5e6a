"""Starts enetd or the baseline on a free loopback port, and posts requests to it."""

import http.client
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import orjson
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

STARTUP_SECONDS = 30
# OpenBLAS's threads keep a core busy for a moment after the data is made.
SETTLING_SECONDS = 0.1


@dataclass(frozen=True)
class Request:
    route: str
    body: bytes = field(repr=False)
    content_type: str = "application/json"


def as_json(route: str, fields: dict[str, Any]) -> Request:
    return Request(route, orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY))


def as_table(route: str, table: pa.Table, form: str, options: dict[str, Any]) -> Request:
    """`form` is "records", "csv", "parquet" or "arrow"."""
    if form == "records":
        return as_json(route, {"table": table.to_pylist(), **options})
    sink = pa.BufferOutputStream()
    if form == "csv":
        pyarrow.csv.write_csv(table, sink)
        content_type = "text/csv"
    elif form == "parquet":
        pyarrow.parquet.write_table(table, sink)
        content_type = "application/vnd.apache.parquet"
    else:
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        content_type = "application/vnd.apache.arrow.stream"
    query = {name: query_value(value) for name, value in options.items()}
    return Request(
        f"{route}?{urlencode(query, safe=',')}", sink.getvalue().to_pybytes(), content_type
    )


def query_value(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(query_value, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Service:
    port: int
    pid: int

    def post(self, request: Request) -> tuple[float, bytes]:
        """The seconds from the first byte sent to the last received, and the reply."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.connect()
        start = time.perf_counter()
        connection.request(
            "POST", request.route, request.body, {"Content-Type": request.content_type}
        )
        response = connection.getresponse()
        reply = response.read()
        seconds = time.perf_counter() - start
        connection.close()
        if response.status != 200:
            raise RuntimeError(f"{request.route[:40]} got {response.status}: {reply[:400]!r}")
        return seconds, reply

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


@contextmanager
def started(command: list[str], environment: dict[str, str]) -> Iterator[Service]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [word.replace("{port}", str(port)) for word in command]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=quiet, stderr=quiet
    ) as child:
        try:
            deadline = time.monotonic() + STARTUP_SECONDS
            while not is_ready(port):
                if child.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"could not start: {' '.join(command)}")
                time.sleep(0.01)
            time.sleep(SETTLING_SECONDS)
            yield Service(port, child.pid)
        finally:
            child.terminate()


def is_ready(port: int) -> bool:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=STARTUP_SECONDS)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


def enetd(binary: Path) -> AbstractContextManager[Service]:
    return started([str(binary), "--listen", "127.0.0.1:{port}", "--workers", "2"], {})


def baseline(workers: int) -> AbstractContextManager[Service]:
    """One worker has both cores for its linear algebra; two have one each."""
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "baseline:app",
        "--port",
        "{port}",
        "--no-access-log",
    ]
    command += ["--app-dir", str(Path(__file__).parent), "--workers", str(workers)]
    return started(command, {"OMP_NUM_THREADS": str(2 // workers)})
