"""Times examples/spark_moments.py in Spark's local mode, and checks its answer.

    PYTHONPATH=examples python bench/spark/compare.py target/release/enetd --rows 20000000
    PYTHONPATH=examples python bench/spark/compare.py target/release/enetd --direct --mllib

Both sides read the same Parquet files, with the same folds and lambdas, after a warm-up on a few
rows. The files go in a temporary folder, at 8 bytes a cell. Memory is read from Linux's /proc.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml.evaluation import RegressionEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.regression import LinearRegression
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import DataFrame, SparkSession
from spark_moments import ARROW, chunks, cross_validate, post

FEATURES = [f"x{column}" for column in range(50)]
ROWS_PER_FILE = 250_000
L1_RATIO = 0.5


def write_rows(folder: Path, rows: int, folds: int) -> None:
    """Features with a correlation of 0.5, of which the first ten matter."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for start in range(0, rows, ROWS_PER_FILE):
        count = min(ROWS_PER_FILE, rows - start)
        x = random.random((len(FEATURES), count))
        x += random.random(count)
        y = np.linspace(-2, 3, 10) @ x[:10] + random.standard_normal(count)
        fold = random.integers(folds, size=count, dtype=np.int32)
        table = pa.table([*x, y, fold], names=[*FEATURES, "y", "fold"])
        pq.write_table(table, folder / f"{start}.parquet", compression="none", use_dictionary=False)


def with_mllib(rows: DataFrame, folds: int, lambdas: list[float], cores: int) -> Any:
    """MLlib's objective is the default one here. For 50 features it also works from sums."""
    regression = LinearRegression(labelCol="y", elasticNetParam=L1_RATIO)
    search = CrossValidator(
        estimator=regression,
        estimatorParamMaps=ParamGridBuilder().addGrid(regression.regParam, lambdas).build(),
        evaluator=RegressionEvaluator(labelCol="y", metricName="mse"),
        numFolds=folds,
        foldCol="fold",
        parallelism=cores,
    )
    vectors = VectorAssembler(inputCols=FEATURES, outputCol="features").transform(rows)
    return search.fit(vectors.select("features", "y", "fold"))


def timed(job: Callable[[DataFrame], Any], few: DataFrame, rows: DataFrame) -> tuple[Any, float]:
    job(few)
    start = time.perf_counter()
    return job(rows), time.perf_counter() - start


def difference(actual: Any, expected: Any) -> str:
    return f"{np.abs(np.subtract(actual, expected)).max() / np.abs(expected).max():.1e}"


def compare(arguments: argparse.Namespace, folder: Path, service: int) -> None:
    url = f"http://127.0.0.1:{arguments.port}"
    lambdas = np.geomspace(0.3, 0.001, arguments.lambdas).tolist()
    options = {"lambdas": lambdas, "l1_ratio": L1_RATIO}
    write_rows(folder / "few", 2000, arguments.folds)
    write_rows(folder / "all", arguments.rows, arguments.folds)
    spark = (
        SparkSession.builder.master("local[*]")
        .config("spark.driver.memory", "6g")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )
    few, rows = (spark.read.parquet(str(folder / name)) for name in ("few", "all"))

    ours, seconds = timed(lambda rows: cross_validate(rows, url, "y", "fold", options), few, rows)
    weights, errors = ours["fit"]["weights"], ours["curves"][0]["mean"]
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{service}/status").read_text())
    print(f"enetd: {seconds:.1f} s; the service peaked at {int(peak) // 1024} MiB", flush=True)

    if arguments.direct:
        (body,) = chunks(pq.read_table(folder / "all").to_batches(), 1 << 40)
        query = {"target": "y", "fold_ids": "fold", "lambdas": ",".join(map(repr, lambdas))}
        direct = json.loads(post(f"{url}/cv", ARROW, body, query))
        print(f"direct /cv: weights differ by {difference(weights, direct['fit']['weights'])}")

    if arguments.mllib:
        cores = spark.sparkContext.defaultParallelism
        model, theirs = timed(
            lambda rows: with_mllib(rows, arguments.folds, lambdas, cores), few, rows
        )
        print(
            f"MLlib: {theirs:.1f} s, or {theirs / seconds:.1f} times as long; weights differ by "
            f"{difference(model.bestModel.coefficients.toArray(), weights)} and held-out errors "
            f"by {difference(model.avgMetrics, errors)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--lambdas", type=int, default=4)
    parser.add_argument("--port", type=int, default=18600)
    parser.add_argument("--direct", action="store_true", help="also send all rows in one request")
    parser.add_argument("--mllib", action="store_true", help="also run MLlib's CrossValidator")
    arguments = parser.parse_args()
    command = [arguments.binary, "--listen", f"127.0.0.1:{arguments.port}"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as service:
        try:
            with tempfile.TemporaryDirectory() as folder:
                compare(arguments, Path(folder), service.pid)
        finally:
            service.terminate()


if __name__ == "__main__":
    main()
