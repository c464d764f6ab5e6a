"""How each Python peer is called. Where a setting affects only speed, every choice is tried."""

import importlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from types import ModuleType
from unittest import mock

import cvxpy
import glum
import numpy as np
from problems import Answer, Problem
from scipy import sparse
from sklearn import linear_model, model_selection
from threadpoolctl import ThreadpoolController

Method = Callable[[Problem], Answer]


def import_adelie() -> ModuleType:
    """Importing adelie pins the process to one core, which every other program would inherit."""
    cores = os.sched_getaffinity(0)
    with mock.patch.dict(os.environ):
        module = importlib.import_module("adelie")
    os.sched_setaffinity(0, cores)
    return module


adelie = import_adelie()
BLAS = ThreadpoolController()


def adelie_path(problem: Problem, threads: int) -> Answer:
    x = problem.x
    x = (adelie.matrix.sparse if sparse.issparse(x) else adelie.matrix.dense)(x, n_threads=threads)
    state = adelie.grpnet(
        x,
        getattr(adelie.glm, problem.family)(problem.y),
        alpha=problem.l1_ratio,
        offsets=problem.offset,
        lmda_path=problem.lambdas,
        early_exit=False,
        n_threads=threads,
        progress_bar=False,
    )
    return Answer(state.lmdas, state.betas.T, state.intercepts)


def adelie_covariance_path(problem: Problem) -> Answer:
    x, y = problem.x, problem.y
    state = adelie.gaussian_cov(
        (x.T @ x / len(y)).T,
        x.T @ y / len(y),
        alpha=problem.l1_ratio,
        lmda_path=problem.lambdas,
        early_exit=False,
        progress_bar=False,
    )
    return Answer(state.lmdas, state.betas.T, np.zeros(len(state.lmdas)))


def sklearn_path(problem: Problem) -> Answer:
    x, y = problem.x, problem.y
    means = np.zeros(x.shape[1])
    options = {}
    if sparse.issparse(x):
        means = np.asarray(x.mean(axis=0)).ravel()
        options = {"X_offset": means, "X_scale": np.ones_like(means), "precompute": False}
    elif len(y) > x.shape[1]:
        options = {"precompute": x.T @ x, "Xy": x.T @ y}
    else:
        options = {"precompute": False}
    lambdas, weights, _ = linear_model.enet_path(
        x, y, l1_ratio=problem.l1_ratio, alphas=problem.lambdas, check_input=False, **options
    )
    return Answer(lambdas, weights, -means @ weights)


def sklearn_ridge_path(problem: Problem, threads: int) -> Answer:
    targets = np.tile(problem.y[:, None], len(problem.lambdas))
    alphas = len(problem.y) * problem.lambdas
    with BLAS.limit(limits=threads):
        weights = linear_model.ridge_regression(problem.x, targets, alphas, check_input=False)
    return Answer(problem.lambdas, weights.T, np.zeros(len(alphas)))


def sklearn_logistic_path(problem: Problem) -> Answer:
    x = problem.x.tocsr() if sparse.issparse(problem.x) else np.ascontiguousarray(problem.x)
    model = linear_model.LogisticRegression(
        l1_ratio=problem.l1_ratio, solver="saga", warm_start=True, random_state=0
    )
    weights, intercepts = [], []
    for strength in len(problem.y) * problem.lambdas:
        model.set_params(C=1 / strength).fit(x, problem.y)
        weights.append(model.coef_[0].copy())
        intercepts.append(model.intercept_[0])
    return Answer(problem.lambdas, np.array(weights).T, np.array(intercepts))


def sklearn_cv(problem: Problem, jobs: int) -> Answer:
    folds = model_selection.PredefinedSplit(problem.fold_ids)
    model = linear_model.ElasticNetCV(
        l1_ratio=problem.l1_ratio, alphas=problem.lambdas, cv=folds, n_jobs=jobs
    ).fit(problem.x, problem.y)
    return Answer(np.array([model.alpha_]), model.coef_[:, None], np.array([model.intercept_]))


def glum_path(problem: Problem) -> Answer:
    model = glum.GeneralizedLinearRegressor(
        family=problem.family,
        l1_ratio=problem.l1_ratio,
        alpha=list(problem.lambdas),
        alpha_search=True,
    ).fit(problem.x, problem.y, offset=problem.offset)
    return Answer(problem.lambdas, model.coef_path_.T, np.ravel(model.intercept_path_))


def cvxpy_fit(problem: Problem, solver: str) -> Answer:
    weights = cvxpy.Variable(problem.x.shape[1])
    # Daily returns are so small that without rescaling the solvers' tolerances accept any answer.
    unit = problem.y.std()
    loss = cvxpy.sum_squares(problem.x / unit @ weights - problem.y / unit) / len(problem.y)
    objective = cvxpy.Minimize(loss + problem.lambdas[0] / unit**2 * cvxpy.sum_squares(weights))
    rules = [weights >= 0, weights <= problem.cap, cvxpy.sum(weights) == 1]
    cvxpy.Problem(objective, rules).solve(solver=solver)
    return Answer(problem.lambdas, np.reshape(weights.value, (-1, 1)), np.zeros(1))


def last_point(answer: Answer) -> Answer:
    return Answer(answer.lambdas[-1:], answer.weights[:, -1:], answer.intercepts[-1:])


def cross_validate(problem: Problem, method: Method) -> Answer:
    """Folds on two threads, for a peer whose own routine cannot take given folds and lambdas."""
    assert problem.fold_ids is not None

    def squared_errors(fold: int) -> np.ndarray:
        held = problem.fold_ids == fold
        fit = method(replace(problem, x=problem.x.T.compress(~held, 1).T, y=problem.y[~held]))
        errors = problem.x[held] @ fit.weights + fit.intercepts - problem.y[held, None]
        return np.square(errors).sum(axis=0)

    with ThreadPoolExecutor(2) as pool:
        best = np.argmin(sum(pool.map(squared_errors, np.unique(problem.fold_ids))))
    return last_point(method(replace(problem, lambdas=problem.lambdas[: best + 1])))


def methods(problem: Problem) -> list[tuple[str, Method]]:
    """Each peer that can solve the problem, once for each way of calling it."""
    if problem.cap is not None:
        return [("cvxpy", partial(cvxpy_fit, solver=solver)) for solver in ("CLARABEL", "OSQP")]
    if problem.fold_ids is not None:
        return [
            *(("scikit-learn", partial(sklearn_cv, jobs=jobs)) for jobs in (1, 2)),
            ("adelie", partial(cross_validate, method=partial(adelie_path, threads=1))),
            ("glum", partial(cross_validate, method=glum_path)),
        ]
    found: list[tuple[str, Method]] = []
    if problem.family == "gaussian" and problem.l1_ratio == 0:
        found += [("scikit-learn", partial(sklearn_ridge_path, threads=count)) for count in (1, 2)]
    elif problem.family == "gaussian":
        found.append(("scikit-learn", sklearn_path))
        if problem.x.shape[0] > problem.x.shape[1] and not sparse.issparse(problem.x):
            found.append(("adelie", adelie_covariance_path))
    found += [("adelie", partial(adelie_path, threads=threads)) for threads in (1, 2)]
    if problem.family == "binomial":
        found.append(("scikit-learn", sklearn_logistic_path))
    return [*found, ("glum", glum_path)]
