"""Puts a problem of the solver table to enetd."""

from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from checker import worst_violation
from problems import Answer, Matrix, Problem, Vector
from scipy import sparse
from services import Request, Service, as_json, as_table
from timing import best_time


def to_table(x: Matrix, **columns: Vector | None) -> pa.Table:
    features = {f"x{index}": column for index, column in enumerate(x.T)}
    return pa.table(features | {name: rows for name, rows in columns.items() if rows is not None})


def request_for(problem: Problem) -> Request:
    options: dict[str, Any] = {
        "convention": "sklearn",
        "family": problem.family,
        "l1_ratio": problem.l1_ratio,
        "sparse_weights": True,
    }
    if len(problem.lambdas) == 1:
        route, options["lambda"] = "/fit", problem.lambdas.item()
    else:
        route = "/path" if problem.fold_ids is None else "/cv"
        options["lambdas"] = problem.lambdas.tolist()
    x = problem.x
    if problem.cap is not None:
        options |= {"intercept": False, "lower": 0, "upper": problem.cap}
        options["constraints"] = [{"coefficients": 1, "lower": 1, "upper": 1}]
        return as_json(route, {"x": x.tolist(), "y": problem.y.tolist(), **options})
    if sparse.issparse(x):
        parts = {"shape": x.shape, "data": x.data, "indices": x.indices, "indptr": x.indptr}
        return as_json(route, {"x": {"format": "csc", **parts}, "y": problem.y.tolist(), **options})
    columns: dict[str, Any] = {"offset": problem.offset, "fold_ids": problem.fold_ids}
    options |= {name: name for name, rows in columns.items() if rows is not None}
    return as_table(route, to_table(x, y=problem.y, **columns), "arrow", {"target": "y", **options})


def error_of(problem: Problem, reply: dict[str, Any]) -> float:
    fits = reply.get("points") or [reply.get("fit", reply)]
    lambdas = np.array([fit["lambda"] for fit in fits])
    assert problem.fold_ids is not None or np.array_equal(lambdas, problem.lambdas)
    data, indices = (
        np.concatenate([fit["nonzero"][part] for fit in fits]) for part in ("values", "indices")
    )
    indptr = np.cumsum([0, *(len(fit["nonzero"]["values"]) for fit in fits)])
    weights = sparse.csc_matrix((data, indices, indptr), shape=(problem.x.shape[1], len(fits)))
    intercepts = np.array([fit["intercept"] for fit in fits])
    return worst_violation(problem, Answer(lambdas, weights, intercepts))


def measure(service: Service, problem: Problem) -> dict[str, float]:
    """The best `timing.solve_ms`, and the answer's error."""
    request = request_for(problem)
    reply = {}

    def once() -> float:
        reply.update(orjson.loads(service.post(request)[1]))
        return reply["timing"]["solve_ms"] / 1000

    return {"ms": 1000 * best_time(once, hopeless=2), "error": error_of(problem, reply)}
