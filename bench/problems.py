"""The problems of the solver table.

Each minimises D/(2n) + λ(ρ‖w‖₁ + (1−ρ)‖w‖²/2). Dense columns are standardised beforehand, and a
gaussian response is centred and scaled to variance 1, so that every program reads it the same way.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

Vector = NDArray[np.float64]
Matrix = Any  # A NumPy array or a SciPy CSC matrix.


@dataclass(frozen=True)
class Problem:
    x: Matrix
    y: Vector
    family: str
    l1_ratio: float
    lambdas: Vector
    offset: Vector | None = None
    fold_ids: NDArray[np.int64] | None = None
    # With a cap, the weights lie between 0 and it and sum to 1, and there is no intercept.
    cap: float | None = None

    def links(self, weights: Matrix, intercepts: Vector) -> Vector:
        """The linear predictors of a model in each column of the dense `weights`."""
        offset = 0.0 if self.offset is None else self.offset[:, None]
        return self.x @ weights + intercepts + offset

    def mean(self, links: Vector) -> Vector:
        inverse_links = {"gaussian": np.asarray, "binomial": special.expit, "poisson": np.exp}
        return inverse_links[self.family](links)

    def null_residual(self) -> Vector:
        if self.cap is not None:
            return self.y
        exposure = np.ones_like(self.y) if self.offset is None else np.exp(self.offset)
        return self.y - exposure * (self.y.sum() / exposure.sum())


@dataclass(frozen=True)
class Answer:
    lambdas: Vector
    weights: Matrix  # A column for each lambda.
    intercepts: Vector


def path(
    x: Matrix, y: Vector, l1_ratio: float, family: str = "gaussian", offset: Vector | None = None
) -> Problem:
    """The problem on enetd's default grid of 100 lambdas."""
    if not sparse.issparse(x):
        x = np.asfortranarray((x - x.mean(axis=0)) / x.std(axis=0))
    if family == "gaussian":
        y = (y - y.mean()) / y.std()
    problem = Problem(x, y, family, l1_ratio, np.empty(0), offset)
    top = np.abs(x.T @ problem.null_residual()).max() / len(y) / max(l1_ratio, 1e-3)
    depth = (1e-4 if x.shape[0] > x.shape[1] else 1e-2) * (1e-3 if l1_ratio < 1e-3 else 1)
    return replace(problem, lambdas=np.geomspace(top, top * depth, 100))


def simulate(
    x: Matrix, family: str, rng: np.random.Generator, effects: int = 20
) -> NDArray[np.float64]:
    """A response that depends on a few columns, with a signal-to-noise ratio of 3 if gaussian."""
    chosen = rng.choice(x.shape[1], min(effects, x.shape[1] // 2), replace=False)
    signal = x[:, chosen] @ rng.standard_normal(len(chosen))
    signal /= signal.std()
    if family == "binomial":
        return rng.binomial(1, special.expit(2 * signal)).astype(float)
    if family == "poisson":
        return rng.poisson(np.exp(signal / 2)).astype(float)
    return signal + rng.standard_normal(len(signal)) / np.sqrt(3)


def dense(
    rows: int, columns: int, correlation: str, l1_ratio: float, family: str = "gaussian"
) -> Problem:
    """`correlation` is "AR r", falling with the distance between columns, or "equal r"."""
    rng = np.random.default_rng([rows, columns])
    kind, value = correlation.split()
    r = float(value)
    x = rng.standard_normal((columns, rows))
    if kind == "equal":
        x = np.sqrt(1 - r) * x + np.sqrt(r) * rng.standard_normal(rows)
    else:
        for column in range(1, columns):
            x[column] = r * x[column - 1] + np.sqrt(1 - r * r) * x[column]
    return path(x.T, simulate(x.T, family, rng), l1_ratio, family)


def scattered(
    rows: int, columns: int, entries: int, l1_ratio: float = 0.5, family: str = "gaussian"
) -> Problem:
    rng = np.random.default_rng([rows, columns])
    places = rng.integers(rows, size=entries), rng.integers(columns, size=entries)
    x = sparse.csc_matrix((rng.standard_normal(entries), places), shape=(rows, columns))
    return path(x, simulate(x, family, rng, effects=200), l1_ratio, family)


def words(rows: int, columns: int, entries: int, l1_ratio: float, family: str) -> Problem:
    """Indicators whose columns are as frequent as words are, by Zipf's law."""
    rng = np.random.default_rng([rows, columns])
    places = rng.integers(rows, size=entries), (columns ** rng.random(entries)).astype(int) - 1
    x = sparse.csc_matrix((np.ones(entries), places), shape=(rows, columns)).sign()
    return path(x, simulate(x, family, rng, effects=400), l1_ratio, family)


def cold(problem: Problem, index: int = 99) -> Problem:
    """One fit at a lambda of the grid, by default the smallest."""
    return replace(problem, lambdas=problem.lambdas[index : index + 1])


def folded(problem: Problem) -> Problem:
    return replace(problem, fold_ids=np.arange(len(problem.y)) % 10)


def table(file: Path, target: str, family: str = "gaussian") -> Problem:
    frame = pd.read_csv(file).drop(columns="train", errors="ignore")
    y = frame.pop(target).to_numpy(float)
    return path(frame.to_numpy(float), y, 0.5, family)


def sms_spam(file: Path) -> Problem:
    cells = pd.read_csv(file)
    y = pd.read_csv(file.with_name("sms_spam_labels.csv"))["spam"].to_numpy(float)
    places = cells["row"], cells["col"]
    shape = len(y), cells["col"].max() + 1
    x = sparse.csc_matrix((cells["value"].to_numpy(float), places), shape=shape)
    return path(x, y, 0.5, "binomial")


def car_claims(file: Path) -> Problem:
    frame = pd.read_csv(file)
    categories = ["veh_body", "veh_age", "gender", "area", "agecat"]
    indicators = pd.get_dummies(frame[["veh_value", *categories]], columns=categories)
    x = indicators.drop(columns="gender_F").to_numpy(float)
    offset = np.log(frame["exposure"].to_numpy(float))
    return path(x, frame["numclaims"].to_numpy(float), 0.5, "poisson", offset)


def index_tracking(file: Path) -> Problem:
    frame = pd.read_csv(file).drop(columns="date").head(126)
    y = frame.pop("SP500").to_numpy(float)
    return Problem(frame.to_numpy(float), y, "gaussian", 0.0, np.array([1e-6]), cap=0.05)


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    make: Callable[..., Problem]
    # The real file that `make` takes, if it takes one.
    file: str | None = None


def gaussian(name: str, rows: int, columns: int, correlation: str, l1_ratio: float) -> Row:
    title = f"{rows:,} × {columns:,}, {correlation}, ρ {l1_ratio:g}"
    return Row(name, title, lambda: dense(rows, columns, correlation, l1_ratio))


ROWS = [
    gaussian("small", 500, 20, "AR 0.5", 0.5),
    gaussian("tall", 100_000, 100, "equal 0.5", 0.5),
    gaussian("big", 10_000, 1000, "AR 0.5", 1),
    gaussian("correlated", 2000, 300, "AR 0.98", 1),
    gaussian("wide-lasso", 200, 20_000, "AR 0.5", 1),
    gaussian("wide-equal", 1000, 5000, "equal 0.5", 0.5),
    gaussian("wide-ridge", 200, 10_000, "AR 0.5", 0),
    gaussian("wide-near-ridge", 200, 10_000, "AR 0.5", 0.05),
    Row("gasoline", "60 × 401", lambda file: table(file, "octane"), "gasoline.csv"),
    Row("riboflavin", "71 × 4,088", lambda file: table(file, "y"), "riboflavin.csv"),
    Row("cold-tall", "one fit, 20,000 × 500", lambda: cold(dense(20_000, 500, "AR 0.5", 0.5))),
    Row("cold-wide", "one fit, 500 × 10,000", lambda: cold(dense(500, 10_000, "AR 0.5", 0.5))),
    Row("sparse", "20,000 × 50,000, 0.1% full", lambda: scattered(20_000, 50_000, 1_000_000)),
    Row("sms-spam", "binomial, sparse 5,574 × 8,713", sms_spam, "sms_spam_triplets.csv"),
    Row("binomial", "30,000 × 100", lambda: dense(30_000, 100, "AR 0.5", 0.5, "binomial")),
    Row(
        "breast-cancer",
        "binomial, 569 × 30",
        lambda file: table(file, "malignant", "binomial"),
        "breast_cancer.csv",
    ),
    Row(
        "golub",
        "binomial, 72 × 7,129",
        lambda file: table(file, "aml", "binomial"),
        "golub_leukemia.csv",
    ),
    Row("poisson", "50,000 × 40", lambda: dense(50_000, 40, "AR 0.5", 0.5, "poisson")),
    Row("car-claims", "poisson, 67,856 × 31", car_claims, "car_claims.csv"),
    Row("cv-tall", "ten folds, 30,000 × 200", lambda: folded(dense(30_000, 200, "AR 0.5", 0.5))),
    Row("cv-wide", "ten folds, 200 × 5,000", lambda: folded(dense(200, 5000, "AR 0.5", 0.5))),
    Row("sp500", "one constrained fit, 126 × 386", index_tracking, "sp500_2010.csv"),
]


def simulated(
    name: str,
    shape: tuple[int, int],
    correlation: str,
    l1_ratio: float,
    family: str = "gaussian",
    index: int | None = None,
) -> Row:
    """With an `index`, one fit at that lambda of the grid."""
    title = f"{family}, {shape[0]:,} × {shape[1]:,}, {correlation}, ρ {l1_ratio:g}"
    make = partial(dense, *shape, correlation, l1_ratio, family)
    if index is None:
        return Row(name, title, make)
    return Row(name, f"{title}, lambda {index + 1} alone", lambda: cold(make(), index))


# Shapes that the rows above leave out, to show where the lead does not hold.
FURTHER_ROWS = [
    simulated("square", (1000, 1000), "AR 0.5", 1),
    simulated("nearly-square", (2500, 2000), "AR 0.3", 0.5),
    simulated("medium", (3000, 600), "equal 0.3", 0.9),
    simulated("tall-ridge", (5000, 400), "AR 0.5", 0),
    simulated("few-tall", (20_000, 450), "AR 0.5", 1, index=25),
    simulated("few-big", (10_000, 1500), "AR 0.5", 0.5, index=30),
    simulated("few-wide", (500, 20_000), "AR 0.5", 1, index=35),
    simulated("cold-correlated", (1000, 6000), "AR 0.9", 0.8, index=99),
    simulated("few-binomial", (20_000, 300), "AR 0.5", 1, "binomial", 25),
    simulated("cold-binomial", (50_000, 120), "AR 0.8", 0.5, "binomial", 99),
    simulated("medium-binomial", (5000, 400), "equal 0.4", 0.5, "binomial"),
    simulated("wide-binomial", (600, 4000), "AR 0.7", 1, "binomial"),
    simulated("ridge-binomial", (200, 3000), "AR 0.5", 0, "binomial"),
    Row("sparse-tall", "15,000 × 4,000, 1% full", lambda: scattered(15_000, 4000, 600_000)),
    Row(
        "sparse-lasso",
        "5,000 × 20,000, 0.2% full, ρ 1",
        lambda: scattered(5000, 20_000, 200_000, 1),
    ),
    Row(
        "sparse-binomial",
        "15,000 × 40,000, 0.1% full",
        lambda: scattered(15_000, 40_000, 600_000, family="binomial"),
    ),
    Row(
        "cold-sparse",
        "one fit, 10,000 × 30,000, 0.17% full",
        lambda: cold(scattered(10_000, 30_000, 500_000)),
    ),
    Row("words", "10,000 × 20,000, ρ 1", lambda: words(10_000, 20_000, 400_000, 1, "gaussian")),
    Row(
        "words-binomial", "10,000 × 20,000", lambda: words(10_000, 20_000, 400_000, 0.5, "binomial")
    ),
]
