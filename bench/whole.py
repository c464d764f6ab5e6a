"""Whole requests over loopback: their bodies, and how one is measured on either service."""

import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import calls
import numpy as np
import orjson
import pandas as pd
import problems
import pyarrow as pa
from services import Request, Service, as_json, as_table
from timing import best_time

MIB = 2**20
OPTIONS = {"convention": "sklearn", "lambda": 0.01, "l1_ratio": 0.5}
SMALL, LARGE = (120, 12), (100_000, 50)

Shape = tuple[int, int]


@dataclass(frozen=True)
class Job:
    request: Request
    # The most memory that enetd is meant to take, if there is a target.
    allowed_mib: float | None = None
    # A /fit whose model is added to the request.
    training: Request | None = None
    # What the checker judges the reply against.
    problem: problems.Problem | None = None


@cache
def data(shape: Shape) -> tuple[problems.Matrix, problems.Vector]:
    problem = problems.dense(*shape, "AR 0.5", 0.5)
    return problem.x, problem.y


def fit(form: str, shape: Shape) -> Job:
    x, y = data(shape)
    if form == "json":
        request = as_json("/fit", {"x": np.ascontiguousarray(x), "y": y, **OPTIONS})
    else:
        request = as_table("/fit", calls.to_table(x, y=y), form, {"target": "y", **OPTIONS})
    return Job(request, (len(request.body) + 2 * x.nbytes) / MIB + 64)


def categories(rows: int) -> Job:
    x, y = data((rows, 10))
    rng = np.random.default_rng(rows)
    table = calls.to_table(x, y=y)
    for column in range(10):
        levels = np.array([f"level {level}" for level in range(3 + 3 * column)])
        table = table.append_column(f"c{column}", pa.array(rng.choice(levels, rows)))
    return Job(as_table("/fit", table, "csv", {"target": "y", **OPTIONS}))


def predict(shape: Shape) -> Job:
    x, _ = data((max(shape[0], 2), shape[1]))
    request = as_json("/predict", {"x": np.ascontiguousarray(x[: shape[0]])})
    return Job(request, training=fit("json", (500, shape[1])).request)


def batch(groups: int) -> Job:
    x, y = data((groups * SMALL[0], SMALL[1]))
    table = calls.to_table(x, y=y).append_column("group", [np.arange(len(y)) % groups])
    options = {"target": "y", "group_by": "group", "task": "fit", **OPTIONS}
    return Job(as_table("/batch", table, "arrow", options))


def wide_path(shape: Shape) -> Job:
    x, y = data(shape)
    options = {"target": "y", "convention": "sklearn", "l1_ratio": 1}
    return Job(as_table("/path", calls.to_table(x, y=y), "arrow", options))


def huge_sparse_path() -> Job:
    problem = problems.scattered(50_000, 500_000, 5_000_000)
    return Job(calls.request_for(problem), allowed_mib=1024, problem=problem)


def orange_juice(file: Path) -> Job:
    """A demand model for each store and brand, in which its own price cannot raise sales."""
    wide = pd.read_csv(file)
    prices = wide.filter(regex="^price").transform(np.log)
    brands = [
        prices.assign(
            **{f"price{brand}": 0.0},
            own_price=prices[f"price{brand}"],
            deal=wide[f"deal{brand}"],
            feat=wide[f"feat{brand}"],
            units=np.log(wide[f"units{brand}"]),
            model=wide["store"] * 100 + brand,
        )
        for brand in range(1, 12)
    ]
    columns = {name: column.to_numpy(copy=True) for name, column in pd.concat(brands).items()}
    options = {"target": "units", "group_by": "model", "task": "cv", "fold_strategy": "forward"}
    bounds = {"upper": {"own_price": 0}, "lower": {"deal": 0, "feat": 0}}
    return Job(as_json("/batch", {"table": columns, "folds": 5, **options, **bounds}))


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    make: Callable[..., Job]
    file: str | None = None
    has_baseline: bool = True


THROUGHPUT = Row("throughput", "JSON fits of 120 × 12", partial(fit, "json", SMALL))
ROWS = [
    *(
        Row(f"{form}-{size}", f"/fit, {shape[0]:,} × {shape[1]}", partial(fit, form, shape))
        for size, shape in (("large", LARGE), ("small", SMALL))
        for form in ("json", "csv", "arrow", "parquet", "records")
    ),
    Row("categories-large", "/fit, CSV, 100,000 × 20, half text", partial(categories, 100_000)),
    Row("categories-small", "/fit, CSV, 500 × 20, half text", partial(categories, 500)),
    Row("predict-large", "JSON, 100,000 × 50", partial(predict, LARGE)),
    Row("predict-small", "JSON, 1 × 12", partial(predict, (1, 12))),
    Row("batch-large", "Arrow, 1,000 fits of 120 × 12", partial(batch, 1000)),
    Row("batch-small", "Arrow, 10 fits of 120 × 12", partial(batch, 10)),
    Row("path-large", "Arrow, 200 × 20,000, dense reply", partial(wide_path, (200, 20_000))),
    Row("path-small", "Arrow, 50 × 500, dense reply", partial(wide_path, (50, 500))),
    Row("orange-juice", "/batch, JSON, 913 five-fold /cv", orange_juice, "orange_juice.csv", False),
    Row("huge-sparse", "/path, 50,000 × 500,000, 5M entries", huge_sparse_path, None, False),
]


def fingerprint(reply: dict[str, Any]) -> float:
    """The size of the answer, which shows whether two services did the same job."""
    if "groups" in reply:
        return sum(fingerprint(group["result"]) for group in reply["groups"])
    if "points" in reply:
        return fingerprint(reply["points"][-1])
    if "fit" in reply:
        return fingerprint(reply["fit"])
    return float(np.linalg.norm(reply.get("weights") or reply["predictions"]))


def measure(service: Service, job: Job) -> dict[str, float]:
    request = job.request
    if job.training:
        model = orjson.dumps(orjson.loads(service.post(job.training)[1])["model"])
        request = Request(request.route, b'{"model":' + model + b"," + request.body[1:])
    runs: list[tuple[float, bytes]] = []

    def once() -> float:
        run = service.post(request)
        runs[:] = [min([*runs, run])]
        return run[0]

    seconds = best_time(once, hopeless=2)
    body = runs[0][1]
    reply = orjson.loads(body)
    result = {"ms": 1000 * seconds, "peak_mib": service.peak_mib(), **reply.get("timing", {})}
    result |= {"body_mib": len(request.body) / MIB, "reply_mib": len(body) / MIB}
    if job.allowed_mib:
        result["allowed_mib"] = job.allowed_mib
    if job.problem:
        return result | {"error": calls.error_of(job.problem, reply)}
    return result | {"fingerprint": fingerprint(reply)}


def throughput(service: Service, job: Job) -> dict[str, float]:
    """Requests a second from wrk, on 16 connections.

    The best of several runs counts, since uvicorn often gives every connection to one worker.
    """
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write('wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\n')
        script.write(f"wrk.body = [==[{job.request.body.decode()}]==]\n")
        script.flush()
        url = f"http://127.0.0.1:{service.port}{job.request.route}"
        command = ["wrk", "-t1", "-c16", "-d2s", "-s", script.name, url]
        report = "".join(subprocess.check_output(command, text=True) for _ in range(8))
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"some requests failed:\n{report}")
    return {"per_second": max(map(float, re.findall(r"Requests/sec:\s*(\S+)", report)))}
