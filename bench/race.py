"""Times the peers on one problem, each in a process that is killed if it cannot win."""

import multiprocessing
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import peers
from checker import worst_violation
from problems import Answer, Problem
from scipy import sparse
from timing import best_time

# A run is stopped at this many times the fastest peer's time so far, within these seconds.
CAP_FACTOR, LOWEST_CAP, HIGHEST_CAP = 2, 1.0, 20.0
# A first run this many times slower than the fastest peer, beyond a warm-up, is not repeated.
HOPELESS_FACTOR, WARM_UP = 4, 0.1

# Takes the problem, the cap and the hopeless time. Gives the seconds and the answer, unless capped.
Runner = Callable[[Problem, float, float], tuple[float, Answer] | None]


def run_python(
    method: peers.Method, problem: Problem, cap: float, hopeless: float
) -> tuple[float, Answer] | None:
    def work(reply: Connection) -> None:
        warnings.simplefilter("ignore")
        answers: list[Answer] = []

        def once() -> float:
            # The alarm's default action ends the process even inside compiled code.
            signal.setitimer(signal.ITIMER_REAL, 0 if answers else cap)
            start = time.perf_counter()
            answers[:] = [method(problem)]
            seconds = time.perf_counter() - start
            signal.setitimer(signal.ITIMER_REAL, 0)
            return seconds

        reply.send((best_time(once, hopeless), answers[0]))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work, args=[sender])
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        child.join()
        if child.exitcode != -signal.SIGALRM:
            raise RuntimeError(f"{method} failed") from None
        return None
    finally:
        child.join()


def run_glmnet(
    updates: str, problem: Problem, cap: float, hopeless: float
) -> tuple[float, Answer] | None:
    x = problem.x
    arrays = {name: getattr(problem, name) for name in ("y", "offset", "lambdas", "fold_ids")}
    arrays |= (
        {"x": x.data, "indices": x.indices, "indptr": x.indptr}
        if sparse.issparse(x)
        else {"x": x.T}
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, values in arrays.items():
            if values is not None:
                np.asarray(values, float).tofile(Path(folder, name))
        script = Path(__file__).with_name("glmnet.R")
        command = ["Rscript", str(script), folder, problem.family, str(problem.l1_ratio), updates]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, process_group=0) as r:
            assert r.stdin and r.stdout
            r.stdout.readline()
            caps = iter([cap])

            def once() -> float:
                assert r.stdin and r.stdout
                r.stdin.write(b"\n")
                if not select.select([r.stdout], [], [], next(caps, None))[0]:
                    raise TimeoutError
                return float(r.stdout.readline())

            try:
                seconds = best_time(once, hopeless)
            except TimeoutError:
                os.killpg(r.pid, signal.SIGKILL)
                return None
            r.communicate()
        lambdas, intercepts, *parts = (
            np.fromfile(Path(folder, f"answer_{name}"))
            for name in ("lambdas", "intercepts", "data", "indices", "indptr")
        )
    weights = sparse.csc_matrix(tuple(parts), shape=(x.shape[1], len(lambdas)))
    return seconds, Answer(lambdas, weights, intercepts)


def entries(problem: Problem) -> list[tuple[str, Runner, Problem]]:
    """Every way of calling every peer, likely winners first so that the cap falls early."""
    python = [(peer, partial(run_python, method)) for peer, method in peers.methods(problem)]
    if problem.cap is not None:
        return [(peer, runner, problem) for peer, runner in python]
    tall_gaussian = problem.family == "gaussian" and problem.x.shape[0] > problem.x.shape[1]
    styles = ["covariance", "naive"] if tall_gaussian else ["naive"]
    glmnet = [("glmnet", partial(run_glmnet, updates)) for updates in styles]
    runners = python[:1] + glmnet + python[1:] if tall_gaussian else glmnet + python
    forms = [problem]
    if len(problem.lambdas) == 1:
        # Coordinate descent may reach a small lambda sooner by way of larger ones.
        forms.append(replace(problem, lambdas=problem.lambdas * np.geomspace(50, 1, 12)))
    return [(peer, runner, form) for peer, runner in runners for form in forms]


def race(problem: Problem) -> dict[str, dict[str, float]]:
    """Each peer's best `ms` with its `error`, or the `over_ms` at which it was stopped."""
    results: dict[str, dict[str, float]] = {}
    fastest = float("inf")
    for peer, runner, form in entries(problem):
        cap = min(max(CAP_FACTOR * fastest, LOWEST_CAP), HIGHEST_CAP)
        outcome = runner(form, cap, HOPELESS_FACTOR * fastest + WARM_UP)
        if outcome is None:
            results.setdefault(peer, {"over_ms": 1000 * cap})
            continue
        seconds, answer = outcome
        if problem.fold_ids is None and len(answer.lambdas) < len(form.lambdas):
            print(f"{peer} gave up after {len(answer.lambdas)} lambdas", file=sys.stderr)
            results.setdefault(peer, {"gave_up_ms": 1000 * seconds})
        elif 1000 * seconds < results.get(peer, {}).get("ms", float("inf")):
            answer = answer if form is problem else peers.last_point(answer)
            results[peer] = {"ms": 1000 * seconds, "error": worst_violation(problem, answer)}
            fastest = min(fastest, seconds)
    return results
