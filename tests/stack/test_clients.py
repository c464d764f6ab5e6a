"""A client generated from the spec, and the programs in examples/."""

import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import requests

ROOT = Path(__file__).parents[2]
WINE = ROOT / "tests" / "data" / "wine.csv"
KEY = "open-sesame"


@pytest.fixture(scope="module")
def locked_url(serve):
    return serve("--api-key", KEY)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """Imports a module of a freshly generated client."""
    folder = tmp_path_factory.mktemp("generated")
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--meta", "none"]
    paths = ["--path", ROOT / "openapi.yaml", "--output-path", folder / "enetd_client"]
    subprocess.run(command + paths, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield lambda module: importlib.import_module(f"enetd_client.{module}")


@pytest.fixture
def call(generated, locked_url):
    with generated("client").AuthenticatedClient(locked_url, token=KEY) as client:
        yield lambda route, body: generated(f"api.default.{route}").sync(client=client, body=body)


def test_a_generated_client_fits(generated, call):
    request = generated("models").FitRequest
    fit = call("fit", request(x=[[1, 0], [0, 1], [1, 1]], y=[1, 2, 0.5], lambda_=0.1, alpha=1))
    assert fit.weights == pytest.approx([0.190616, 1.099707], abs=1e-6)
    assert fit.diagnostics.converged

    problem = call("fit", request(x=[[1], [2]], y=[1, 2], lambda_=-1))
    assert (problem.status, problem.code, problem.field) == (422, "invalid_option", "lambda")


def test_the_documented_use_of_a_generated_client(generated, url, capsys):
    manual = (ROOT / "docs" / "clients.md").read_text()
    exec(manual.split("```python")[1].split("```")[0].replace("http://localhost:8080", url))
    assert json.loads(capsys.readouterr().out) == pytest.approx([1.480938], abs=1e-6)


def test_a_generated_client_cross_validates_a_file_and_predicts(generated, call):
    models = generated("models")
    options = {"target": "alcohol", "categorical": ["cultivar"]}
    with WINE.open("rb") as file:
        data = generated("types").File(file, "wine.csv")
        fit = call("cv", models.Upload(data, json.dumps(options))).fit

    wine = pd.read_csv(WINE)
    table = {"table": wine.to_dict("records")}
    assert call("cv", models.CvRequest.from_dict(table | options)).fit.weights == fit.weights

    request = models.PredictRequest.from_dict(table | {"model": fit.model.to_dict()})
    features = pd.get_dummies(wine, columns=["cultivar"], prefix_sep="=", dtype=float)
    expected = features[fit.feature_names] @ fit.weights + fit.intercept
    assert call("predict", request).predictions == pytest.approx(expected.tolist())


@pytest.mark.parametrize(
    "program, script",
    [(sys.executable, "client.py"), ("node", "client.mjs"), ("Rscript", "client.R")],
    ids=["python", "javascript", "r"],
)
def test_the_example_reports_the_services_answer(url, locked_url, program, script):
    if program == "Rscript" and not shutil.which(program):
        pytest.skip("needs R with httr2")
    wine = pd.read_csv(WINE)
    test = wine.iloc[::5]
    request = {"target": "alcohol", "exclude": ["cultivar"], "l1_ratios": [0.5, 1]}
    request["table"] = wine.drop(test.index).to_dict("list")
    fit = requests.post(f"{url}/cv", json=request).json()["fit"]
    residuals = test[fit["feature_names"]] @ fit["weights"] + fit["intercept"] - test["alcohol"]
    error = (residuals**2).mean() ** 0.5

    def run(key):
        variables = os.environ | {"ENETD_URL": locked_url, "ENETD_API_KEY": key}
        command = [program, ROOT / "examples" / script, WINE]
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    right, wrong = run(KEY), run("wrong")
    last_line = f"lambda {fit['lambda']:.6f}, held-out RMSE {error:.6f}\n"
    assert right.stdout.endswith(last_line), right.stderr
    assert wrong.returncode != 0
    assert "API key" in wrong.stderr
