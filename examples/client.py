"""Tunes a model on a pandas DataFrame, and predicts rows that it has not seen.

Needs pandas, pyarrow and requests. Run: python examples/client.py tests/data/wine.csv
"""

import io
import json
import os
import sys
from typing import Any

import pandas as pd
import requests

URL = os.environ.get("ENETD_URL", "http://localhost:8080")
KEY = os.environ.get("ENETD_API_KEY")


def call(route: str, frame: pd.DataFrame, **options: Any) -> Any:
    """Posts the frame as Arrow, which keeps its types and every digit."""
    arrow = io.BytesIO()
    frame.reset_index(drop=True).to_feather(arrow)
    reply = requests.post(
        f"{URL}/{route}",
        files={"data": ("data", arrow.getvalue(), "application/vnd.apache.arrow.file")},
        data={"options": json.dumps(options)},
        headers={"Authorization": f"Bearer {KEY}"} if KEY else {},
        timeout=600,
    )
    if not reply.ok:
        sys.exit(reply.json()["detail"])
    return reply.json()


wine = pd.read_csv(sys.argv[1])
test = wine.iloc[::5]
train = wine.drop(test.index)

fit = call("cv", train, target="alcohol", exclude=["cultivar"], l1_ratios=[0.5, 1])["fit"]
weights = pd.Series(fit["weights"], index=fit["feature_names"])
print(weights[weights != 0].to_string())

predictions = call("predict", test, model=fit["model"])["predictions"]
error = ((test["alcohol"] - predictions) ** 2).mean() ** 0.5
print(f"lambda {fit['lambda']:.6f}, held-out RMSE {error:.6f}")
