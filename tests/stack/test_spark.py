"""examples/spark_moments.py in Spark's local mode."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import requests
import spark_moments
from pyspark.sql import SparkSession

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
        with builder.getOrCreate() as spark:
            spark.sparkContext.addPyFile(spark_moments.__file__)
            yield spark


@pytest.fixture(scope="module")
def table():
    return pd.read_csv(ROOT / "tests/data/diabetes.csv")


def test_sums_from_partitions_give_the_answer_of_all_the_rows(spark, table, url):
    # Consecutive folds, so that no partition has them all.
    table = table.assign(fold=np.arange(len(table)) // 90)
    options = {"l1_ratios": [0.2, 1.0]}
    rows = spark.createDataFrame(table).repartitionByRange(3, "fold")
    merged = spark_moments.cross_validate(rows, url, "progression", "fold", options)

    request = {"table": table.to_dict("list"), "target": "progression", "fold_ids": "fold"}
    direct = requests.post(f"{url}/cv", json=request | options, timeout=30).json()
    assert merged["fit"]["feature_names"] == direct["fit"]["feature_names"]
    assert merged["fit"]["weights"] == pytest.approx(direct["fit"]["weights"], rel=1e-8)
    for ours, theirs in zip(merged["curves"], direct["curves"], strict=True):
        np.testing.assert_allclose(ours["fold_scores"], theirs["fold_scores"], rtol=1e-9)


def test_chunks_are_bounded_and_lose_no_row(table):
    whole = pa.table(table)
    chunks = list(spark_moments.chunks(whole.to_batches(max_chunksize=20), 8000))
    assert len(chunks) > 3
    assert max(map(len, chunks)) < 12000
    assert pa.concat_tables(pa.ipc.open_stream(chunk).read_all() for chunk in chunks) == whole


def test_a_long_list_of_replies_is_merged_without_changing_the_fit(table, url):
    parts = spark_moments.chunks(pa.table(table).to_batches(max_chunksize=20), 1)
    query = {"target": "progression"}
    replies = [spark_moments.post(f"{url}/moments", spark_moments.ARROW, p, query) for p in parts]
    short = spark_moments.shorten(replies, url, 4 * len(replies[0]))
    assert len(short) <= 4 < len(replies)

    def weights(moments):
        request = {"moments": moments, "lambda": 0.5}
        return requests.post(f"{url}/fit", json=request, timeout=30).json()["weights"]

    assert weights(short) == pytest.approx(weights(list(map(json.loads, replies))), rel=1e-9)


def test_the_script_fits_a_parquet_file(spark, table, url, tmp_path):
    table.to_parquet(tmp_path / "rows.parquet")
    command = [
        sys.executable,
        spark_moments.__file__,
        url,
        tmp_path / "rows.parquet",
        "progression",
    ]
    flags = {"PYSPARK_SUBMIT_ARGS": "--conf spark.ui.enabled=false pyspark-shell"}
    model = json.loads(subprocess.check_output(command, env=os.environ | flags, timeout=300))

    request = {"table": table.to_dict("list"), "target": "progression", "lambda": model["lambda"]}
    direct = requests.post(f"{url}/fit", json=request, timeout=30).json()
    assert list(model["weights"].values()) == pytest.approx(direct["weights"], rel=1e-8)
