"""Cross-validates an elastic net on a Spark DataFrame of any length.

The executors send their rows to /moments and keep only the sums. The driver sends those to /cv.

    spark-submit examples/spark_moments.py http://localhost:8080 rows.parquet TARGET

Executors need pyarrow and requests, and the driver needs pandas too.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import requests
from pyspark.sql import DataFrame, SparkSession, functions
from requests.adapters import HTTPAdapter, Retry

# The service needs about three times this for each running task.
CHUNK_BYTES = 32 << 20
ARROW = "application/vnd.apache.arrow.stream"


def post(url: str, content_type: str, body: bytes, query: dict[str, str]) -> str:
    """Requests keep no state, so one that meets a busy or lost replica is sent again."""
    retry = Retry(total=8, backoff_factor=0.5, status_forcelist=[503], allowed_methods=["POST"])
    headers = {"content-type": content_type}
    if key := os.environ.get("ENETD_API_KEY"):
        headers["authorization"] = f"Bearer {key}"
    with requests.Session() as session:
        session.mount(url, HTTPAdapter(max_retries=retry))
        reply = session.post(url, body, params=query, headers=headers, timeout=330)
    if not reply.ok:
        raise RuntimeError(f"{url} answered {reply.status_code}: {reply.text}")
    return reply.content.decode()


def chunks(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[bytes]:
    """Arrow streams of about `size` bytes."""
    remaining = iter(batches)
    for first in remaining:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, first.schema) as stream:
            stream.write_batch(first)
            while sink.tell() < size and (batch := next(remaining, None)) is not None:
                stream.write_batch(batch)
        yield sink.getvalue().to_pybytes()


def shorten(replies: Iterable[str], url: str, size: int) -> list[Any]:
    """Has /moments merge its replies whenever they pass `size` bytes, so the list stays short."""
    kept: list[str] = []
    for reply in replies:
        kept.append(reply)
        if sum(map(len, kept)) > size:
            request = f'{{"moments": [{",".join(kept)}]}}'
            kept = [post(f"{url}/moments", "application/json", request.encode(), {})]
    return [json.loads(reply) for reply in kept]


def cross_validate(
    rows: DataFrame, url: str, target: str, fold: str, options: dict[str, Any]
) -> Any:
    """The /cv reply. Every column but `target` and `fold` is a numeric feature."""

    def reduce(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for chunk in chunks(batches, CHUNK_BYTES):
            sums = post(f"{url}/moments", ARROW, chunk, {"target": target, "fold_ids": fold})
            yield pa.record_batch({"sums": [sums]})

    replies = (row.sums for row in rows.mapInArrow(reduce, "sums string").collect())
    moments = shorten(replies, url, CHUNK_BYTES)
    request = json.dumps({"moments": moments, **options}).encode()
    return json.loads(post(f"{url}/cv", "application/json", request, {}))


if __name__ == "__main__":
    url, path, target = sys.argv[1:]
    table = SparkSession.builder.getOrCreate().read.parquet(path)
    table = table.withColumn("_fold", functions.floor(functions.rand(seed=0) * 10))
    fit = cross_validate(table, url, target, "_fold", {})["fit"]
    weights = dict(zip(fit["feature_names"], fit["weights"], strict=True))
    print(json.dumps({"lambda": fit["lambda"], "intercept": fit["intercept"], "weights": weights}))
