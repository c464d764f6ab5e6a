"""Fills fuzz/corpus/ with the tests' fixtures, so that each target starts from valid input."""

import gzip
import json
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests/fixtures"
TARGETS = {".csv": "csv", ".tsv": "csv", ".json": "json", ".parquet": "parquet"}


def save(target: str, name: str, content: bytes) -> None:
    folder = ROOT / "fuzz/corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)


def part(name: str, file_name: str, content: bytes) -> bytes:
    head = f'--XX\r\nContent-Disposition: form-data; name="{name}"; filename="{file_name}"\r\n\r\n'
    return head.encode() + content + b"\r\n"


for path in (FIXTURES / "formats").glob("p*"):
    file = path.read_bytes()
    target = TARGETS.get(path.suffix, "arrow")
    save(target, path.name, b'{"table":' + file + b"}" if target == "json" else file)
    for name, content in [(path.name, file), (path.name + ".gz", gzip.compress(file))]:
        save("form", name, part("options", "", b"{}") + part("data", name, content) + b"--XX--\r\n")
save("arrow", "types", (FIXTURES / "formats/types.arrow").read_bytes())
save("parquet", "types", (FIXTURES / "formats/types.parquet").read_bytes())

table = {"a": [1, 2, None, 4, 5, 7], "c": list("xyxzyx"), "g": [1, 1, 1, 2, 2, 2]}
rows = {"table": table | {"y": [3, 1, 4, 1, 5, 9]}, "target": "y", "missing": "impute"}
sparse = {"format": "csr", "shape": [3, 2], "data": [1, 2, 3], "indices": [0, 1, 1]}
terms = [{"index": 0, "column": "a", "weight": 0.5}]
terms += [{"index": 1, "column": "c", "level": "y", "weight": 2}]
model = {"format_version": 1, "family": "gaussian", "intercept": 1, "n_features": 2, "terms": terms}
fold = {"rows": 3, "weight": 3, "means": [1.5, 2], "cross_products": [[0.5, 1], [1, 3]]}
moments = {"format_version": 1, "feature_names": ["a"], "folds": [fold]}
requests = [
    ("/predict", {"model": model | {"levels": {"c": ["x", "y"]}}, "table": {"a": 1, "c": "y"}}),
    ("/path", {"moments": [moments, moments], "n_lambdas": 3}),
    ("/cv", rows | {"folds": 2, "n_lambdas": 3, "l1_ratios": [0, 1], "family": "gamma"}),
    ("/cv", rows | {"groups": "g", "folds": 2, "lambdas": [1, 0.1], "metric": "mae"}),
    ("/path", rows | {"n_lambdas": 3, "family": "tweedie", "exposure": "g", "lower": 0}),
    ("/batch", rows | {"group_by": "g", "task": "fit", "lambda": 0.1}),
    ("/moments", {"x": [[1, 2], [3, 5], [4, 4]], "y": [1, 2, 4], "fold_ids": [0, 1, 1]}),
    ("/fit", {"x": sparse | {"indptr": [0, 1, 2, 3]}, "y": [1, 2, 4], "lambda": 0.1}),
]
for case in json.loads((FIXTURES / "cases.json").read_text()):
    requests.append((case["route"], case["request"]))
for index, (route, request) in enumerate(requests):
    body = json.dumps(request, separators=(",", ":")).encode()
    save("json", str(index), body)
    save("solve", str(index), route.encode() + b"\n" + body)
