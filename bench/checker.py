"""How far an answer is from optimal, whichever program gave it."""

import numpy as np
from problems import Answer, Matrix, Problem, Vector
from scipy import optimize, sparse

# Lambdas checked at once, which bounds the memory that a wide problem's gradients take.
BLOCK = 20


def spreads(x: Matrix, centred: bool) -> Vector:
    squares = np.asarray(x.power(2).mean(axis=0) if sparse.issparse(x) else (x * x).mean(axis=0))
    variances = (squares - centred * np.square(np.asarray(x.mean(axis=0)))).ravel()
    return np.sqrt(np.where(variances > 0, variances, 1))


def worst_violation(problem: Problem, answer: Answer) -> float:
    """The largest violation of an optimality condition, in the units of `kkt_violation`."""
    centred = problem.cap is None
    scale = spreads(problem.x, centred)[:, None]
    residual_scale = spreads(problem.null_residual()[:, None], centred)[0]
    means = centred * np.asarray(problem.x.mean(axis=0)).reshape(-1, 1)
    all_weights = sparse.csc_matrix(answer.weights)
    worst = []
    for start in range(0, len(answer.lambdas), BLOCK):
        block = slice(start, start + BLOCK)
        weights, lambdas = all_weights[:, block].toarray(), answer.lambdas[block]
        errors = problem.mean(problem.links(weights, answer.intercepts[block])) - problem.y[:, None]
        gradient = problem.x.T @ errors / len(errors) - means * errors.mean(axis=0)
        gradient += lambdas * (1 - problem.l1_ratio) * weights
        if problem.cap is None:
            l1 = lambdas * problem.l1_ratio
            at_zero = np.maximum(np.abs(gradient) - l1, 0)
            distances = np.where(weights == 0, at_zero, np.abs(gradient + l1 * np.sign(weights)))
            worst.append(np.abs(errors.mean(axis=0)).max())
        else:
            distances = projected_gradient(weights, gradient, problem.cap, float(np.mean(scale**2)))
        worst.append((distances / scale).max())
    return float(np.max(worst) / residual_scale)


def projected_gradient(weights: Vector, gradient: Vector, cap: float, curvature: float) -> Vector:
    """Unlike the distance from a subgradient, this forgives a weight only near its bound."""
    step = weights - gradient / curvature
    ends = step.min() - cap, step.max()
    shift = optimize.brentq(lambda t: np.clip(step - t, 0, cap).sum() - 1, *ends, xtol=1e-18)
    return curvature * np.abs(weights - np.clip(step - shift, 0, cap))
