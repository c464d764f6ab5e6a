"""Each translation in docs/migrating.md, against the library itself."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import requests
import scipy.sparse
from numpy.testing import assert_allclose
from sklearn import linear_model as lm
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.preprocessing import StandardScaler

random = np.random.default_rng(1)
X = random.normal(size=(120, 6)) * [1, 2, 0.5, 1, 3, 1] + 0.5
SIGNAL = X @ [0.6, -0.3, 0.5, 0, 0, 0.05]
REAL = 3 * SIGNAL + random.normal(size=120)
CLASSES = (SIGNAL + random.logistic(size=120) > 0).astype(int)
COUNTS = random.poisson(np.exp(SIGNAL))
AMOUNTS = random.gamma(2, np.exp(SIGNAL) / 2)
WEIGHTS = random.uniform(0.5, 3, size=120)
TIGHT = {"tol": 1e-12, "max_iter": 100_000}
NEWTON = {"solver": "newton-cholesky", **TIGHT}


def call(url, route, y, **options):
    body = {"x": X.tolist(), "y": y.tolist(), "convention": "sklearn", **options}
    reply = requests.post(f"{url}/{route}", json=body)
    assert reply.ok, reply.text
    return reply.json()


def assert_same_model(fit, weights, intercept):
    assert_allclose([*fit["weights"], fit["intercept"]], np.append(weights, intercept), atol=1e-7)


TRANSLATIONS = [
    (lm.ElasticNet(alpha=0.3, **TIGHT), REAL, {"alpha": 0.3}),
    (lm.ElasticNet(alpha=0.3, l1_ratio=0.2, **TIGHT), REAL, {"alpha": 0.3, "l1_ratio": 0.2}),
    (
        lm.ElasticNet(alpha=0.3, fit_intercept=False, positive=True, **TIGHT),
        REAL,
        {"alpha": 0.3, "intercept": False, "lower": 0},
    ),
    (lm.Lasso(alpha=0.3, **TIGHT), REAL, {"alpha": 0.3, "l1_ratio": 1}),
    (lm.LinearRegression(), REAL, {"alpha": 0}),
    (
        lm.Ridge(alpha=30),
        REAL,
        {"convention": "qp", "lambda": 30, "l1_ratio": 0, "intercept": True},
    ),
    (
        lm.PoissonRegressor(alpha=0.3, **NEWTON),
        COUNTS,
        {"family": "poisson", "alpha": 0.3, "l1_ratio": 0},
    ),
    (
        lm.GammaRegressor(alpha=0.3, **NEWTON),
        AMOUNTS,
        {"family": "gamma", "alpha": 0.3, "l1_ratio": 0},
    ),
    (
        lm.TweedieRegressor(power=1.3, alpha=0.3, **NEWTON),
        AMOUNTS,
        {"family": "tweedie", "tweedie_power": 1.3, "alpha": 0.3, "l1_ratio": 0},
    ),
]


@pytest.mark.parametrize("estimator, y, options", TRANSLATIONS)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_estimators(url, estimator, y, options, weights):
    estimator.fit(X, y, sample_weight=weights)
    extra = {} if weights is None else {"sample_weights": weights.tolist()}
    fit = call(url, "fit", y, **options, **extra)
    assert_same_model(fit, estimator.coef_, estimator.intercept_)


@pytest.mark.parametrize("l1_ratio", [0, 0.7])
def test_logistic_regression(url, l1_ratio):
    theirs = lm.LogisticRegression(C=0.1, l1_ratio=l1_ratio, solver="saga", random_state=0, **TIGHT)
    theirs.fit(X, CLASSES, sample_weight=WEIGHTS)
    options = {"family": "binomial", "sample_weights": WEIGHTS.tolist(), "l1_ratio": l1_ratio}
    fit = call(url, "fit", CLASSES, alpha=1 / (0.1 * WEIGHTS.sum()), **options)
    assert_same_model(fit, theirs.coef_, theirs.intercept_)

    ours = requests.post(f"{url}/predict", json={"model": fit["model"], "x": X.tolist()}).json()
    assert_allclose(ours["predictions"], theirs.predict_proba(X)[:, 1], atol=1e-7)
    assert ours["labels"] == theirs.predict(X).tolist()


def test_a_standard_scaler(url):
    scaler = StandardScaler().fit(X)
    theirs = lm.ElasticNet(alpha=0.3, **TIGHT).fit(scaler.transform(X), REAL)
    weights = theirs.coef_ / scaler.scale_
    fit = call(url, "fit", REAL, alpha=0.3, standardize=True)
    assert_same_model(fit, weights, theirs.intercept_ - weights @ scaler.mean_)


def test_a_sparse_matrix(url):
    matrix = scipy.sparse.csr_array(X * (X > 1))
    x = {name: getattr(matrix, name).tolist() for name in ["data", "indices", "indptr"]}
    fit = call(url, "fit", REAL, x={"format": "csr", "shape": matrix.shape, **x}, alpha=0.1)
    theirs = lm.ElasticNet(alpha=0.1, **TIGHT).fit(matrix, REAL)
    assert_same_model(fit, theirs.coef_, theirs.intercept_)


def test_enet_path(url):
    alphas, weights, _ = lm.enet_path(X, REAL, **TIGHT)
    points = call(url, "path", REAL, intercept=False, lambda_min_ratio=1e-3)["points"]
    assert_allclose([point["lambda"] for point in points], alphas)
    assert_allclose([point["weights"] for point in points], weights.T, atol=1e-7)


@pytest.mark.parametrize(
    "cv, folds",
    [
        (KFold(5), {"fold_ids": [row // 24 for row in range(120)]}),
        (TimeSeriesSplit(5), {"fold_strategy": "forward", "folds": 5}),
    ],
)
def test_elastic_net_cv(url, cv, folds):
    theirs = lm.ElasticNetCV(l1_ratio=[0.5, 0.9], cv=cv, **TIGHT).fit(X, REAL)
    ours = call(url, "cv", REAL, l1_ratios=[0.5, 0.9], lambda_min_ratio=1e-3, **folds)
    assert_allclose([curve["lambdas"] for curve in ours["curves"]], theirs.alphas_)
    scores = [np.transpose(curve["fold_scores"]) for curve in ours["curves"]]
    assert_allclose(scores, theirs.mse_path_, rtol=1e-6)
    assert_allclose([ours["lambda_min"], ours["l1_ratio"]], [theirs.alpha_, theirs.l1_ratio_])
    assert_same_model(ours["fit"], theirs.coef_, theirs.intercept_)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with glmnet and httr2")
def test_glmnet(url):
    script = Path(__file__).with_name("migrating.R")
    subprocess.run(["Rscript", script], env=os.environ | {"ENETD_URL": url}, check=True)
