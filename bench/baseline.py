"""The service that one would otherwise write: scikit-learn behind FastAPI, with orjson and pyarrow.

It reads the benchmark's requests as enetd does, checks nothing, and certifies nothing.
"""

from typing import Any

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import sklearn
from fastapi import FastAPI, Request, Response
from sklearn.linear_model import ElasticNet, enet_path

sklearn.set_config(skip_parameter_validation=True)
app = FastAPI()

READERS = {
    "text/csv": pyarrow.csv.read_csv,
    "application/vnd.apache.parquet": pyarrow.parquet.read_table,
    "application/vnd.apache.arrow.stream": lambda source: pa.ipc.open_stream(source).read_all(),
}


async def read(request: Request) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """The features, the response and the options."""
    body = await request.body()
    if reader := READERS.get(request.headers["content-type"]):
        options: dict[str, Any] = dict(request.query_params)
        table = reader(pa.BufferReader(body))
    else:
        options = orjson.loads(body)
        if "x" in options:
            return np.array(options.pop("x")), np.array(options.pop("y", [])), options
        table = pa.Table.from_pylist(options.pop("table"))
    y = table[options["target"]].to_numpy()
    table = table.drop_columns(options["target"])
    if "group_by" in options:
        options["groups"] = table[options["group_by"]].to_numpy()
        table = table.drop_columns(options["group_by"])
    if pa.string() in table.schema.types:
        return (
            pd.get_dummies(table.to_pandas(strings_to_categorical=True)).to_numpy(float),
            y,
            options,
        )
    return np.array([column.to_numpy() for column in table.columns]).T, y, options


def reply(fields: dict[str, Any]) -> Response:
    body = orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, media_type="application/json")


def fit_one(x: np.ndarray, y: np.ndarray, options: dict[str, Any]) -> dict[str, Any]:
    alpha, l1_ratio = float(options["lambda"]), float(options["l1_ratio"])
    fit = ElasticNet(alpha, l1_ratio=l1_ratio, precompute=len(y) > 1000, copy_X=False).fit(x, y)
    model = {"weights": fit.coef_, "intercept": fit.intercept_}
    return {**model, "model": model}


@app.get("/readyz")
async def ready() -> Response:
    return Response()


@app.post("/fit")
async def fit(request: Request) -> Response:
    return reply(fit_one(*await read(request)))


@app.post("/path")
async def path(request: Request) -> Response:
    x, y, options = await read(request)
    means = x.mean(axis=0)
    lambdas, weights, _ = enet_path(
        x - means, y - y.mean(), l1_ratio=float(options["l1_ratio"]), eps=1e-2, alphas=100
    )
    points = [
        {"lambda": strength, "weights": row, "intercept": y.mean() - means @ row}
        for strength, row in zip(lambdas, np.ascontiguousarray(weights.T), strict=True)
    ]
    return reply({"points": points})


@app.post("/predict")
async def predict(request: Request) -> Response:
    x, _, options = await read(request)
    return reply({"predictions": x @ options["model"]["weights"] + options["model"]["intercept"]})


@app.post("/batch")
async def batch(request: Request) -> Response:
    x, y, options = await read(request)
    groups = pd.Series(y).groupby(options["groups"]).indices.items()
    results = [{"key": key, "result": fit_one(x[rows], y[rows], options)} for key, rows in groups]
    return reply({"groups": results})
