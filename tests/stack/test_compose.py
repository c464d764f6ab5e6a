"""The Dockerfile and compose.yaml on a real engine, with the stand-in bases of stand_ins.py."""

import json
import os
import re
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
import stand_ins
import yaml

ROOT = Path(__file__).parents[2]
PROJECT = f"enetd-test-{os.getpid()}"
KEY = "a-key-for-tests"
AUTHORIZED = {"authorization": f"Bearer {KEY}"}
EXAMPLE = {"x": [[1, 0], [0, 1], [1, 1]], "y": [1, 2, 0.5], "lambda": 0.1, "alpha": 1}
# Larger than the proxy's buffer, so that a retry has to send the body again from its file.
HEADER, ROWS = (ROOT / "tests/data/breast_cancer.csv").read_text().split("\n", 1)
TABLE = f"{HEADER}\n{ROWS * 4}"
# How stale the proxy's list of replicas can be.
PROXY_LOOKUP_SECONDS = 2


def docker(*arguments):
    return subprocess.check_output(["docker", *arguments], text=True, timeout=300)


def inspect(container):
    return json.loads(docker("inspect", container))[0]


def wait_until(condition, what):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.2)


def wait_until_healthy(container):
    wait_until(lambda: inspect(container)["State"]["Health"]["Status"] == "healthy", "healthy")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


class Stack:
    def __init__(self, images):
        ports = {"SERVICE_PORT": free_port(), "PROXY_PORT": free_port()}
        self.service, self.proxy = (f"http://127.0.0.1:{port}" for port in ports.values())
        self.environment = os.environ | images | ports | {"ENETD_API_KEY": KEY}
        plugin = subprocess.run(["docker", "compose", "version"], capture_output=True, check=False)
        self.command = ["docker", "compose"] if plugin.returncode == 0 else ["docker-compose"]

    def compose(self, *arguments):
        command = [*self.command, "--project-name", PROJECT, *arguments]
        return subprocess.check_output(
            command, cwd=ROOT, env=self.environment, text=True, timeout=600
        )

    def containers(self, service):
        return self.compose("--profile", "replicas", "ps", "-q", service).split()


@pytest.fixture(scope="module")
def stack():
    stack = Stack(stand_ins.make(Path(os.environ["ENETD_BINARY"])))
    yield stack
    stack.compose("--profile", "replicas", "down", "--volumes")
    docker("image", "prune", "--all", "--force", "--filter", f"label={stand_ins.LABEL}")


@pytest.fixture(scope="module")
def container(stack):
    stack.compose("up", "--detach", "--build")
    (container,) = stack.containers("enetd")
    wait_until_healthy(container)
    return container


@pytest.fixture(scope="module")
def replicas(stack):
    stack.compose("up", "--detach", "--build", "proxy")

    def ready():
        try:
            return requests.get(f"{stack.proxy}/readyz", timeout=10).ok
        except requests.ConnectionError:
            return False

    wait_until(ready, "the proxy answers")
    return stack.containers("replica")


def test_without_variables_compose_builds_on_the_dockerfiles_own_bases(stack):
    unset = {name: value for name, value in os.environ.items() if name not in stand_ins.IMAGES}
    config = subprocess.check_output([*stack.command, "config"], cwd=ROOT, env=unset)
    defaults = re.findall(r"^ARG (\w+)=(.+)$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    assert yaml.safe_load(config)["services"]["enetd"]["build"]["args"] == dict(defaults)


def test_the_build_stage_holds_all_that_the_compiler_needs(stack, tmp_path):
    """The stand-in builder compiles nothing, so the real cargo checks the stage's files here."""
    image = f"{PROJECT}-sources"
    base = f"BUILD_IMAGE={stack.environment['BUILD_IMAGE']}"
    docker("build", "--target", "build", "--build-arg", base, "--tag", image, ROOT)
    stage = docker("create", image, "true").strip()
    docker("cp", f"{stage}:/src", tmp_path)
    docker("rm", stage)
    # The same targets and folder as clippy's run, whose work on the dependencies is then reused.
    check = ["cargo", "check", "--locked", "--all-targets", "--target-dir", ROOT / "target"]
    subprocess.run(check, cwd=tmp_path / "src", check=True, timeout=900)


def test_the_container_fits_a_model_for_callers_with_the_key(stack, container):
    url = f"{stack.service}/fit"
    reply = requests.post(url, json=EXAMPLE, headers=AUTHORIZED, timeout=30)
    assert reply.json()["weights"] == pytest.approx([0.190616, 1.099707], abs=1e-6)
    assert requests.post(url, json=EXAMPLE, timeout=30).status_code == 401


def test_the_container_is_unprivileged_and_published_on_loopback(stack, container):
    details = inspect(container)
    assert docker("top", container, "-o", "uid,pid").split()[2] == "65532"
    assert details["HostConfig"]["ReadonlyRootfs"]
    assert [port["HostIp"] for port in details["NetworkSettings"]["Ports"]["8080/tcp"]] == [
        "127.0.0.1"
    ]


def test_stopping_the_container_is_a_clean_exit(container):
    docker("stop", container)
    assert inspect(container)["State"]["ExitCode"] == 0
    docker("start", container)
    wait_until_healthy(container)


def answer(session, stack):
    reply = session.post(
        f"{stack.proxy}/cv?target=malignant&n_lambdas=20",
        data=TABLE,
        headers=AUTHORIZED | {"content-type": "text/csv"},
        timeout=60,
    )
    assert reply.status_code == 200, reply.text
    outcome = reply.json()
    return outcome["curves"], outcome["fit"]["weights"]


def test_no_request_fails_while_replicas_are_killed_and_restarted(stack, replicas):
    assert len(replicas) == 3
    expected = answer(requests, stack)
    finished = threading.Event()
    deadline = time.monotonic() + 240

    def client():
        answered = 0
        with requests.Session() as session:
            while not finished.is_set() and time.monotonic() < deadline:
                assert answer(session, stack) == expected
                answered += 1
        return answered

    def wait_until_serving(replica):
        wait_until_healthy(replica)
        time.sleep(PROXY_LOOKUP_SECONDS)
        # Its metrics are out of reach from here, but its log has a line for each request.
        since = inspect(replica)["State"]["StartedAt"]
        command = ["docker", "logs", "--since", since, replica]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        wait_until(
            lambda: (
                b"/cv" in subprocess.run(command, check=True, **output).stdout
                or any(load.done() for load in clients)
            ),
            "the replica serves requests",
        )

    with ThreadPoolExecutor(6) as pool:
        clients = [pool.submit(client) for _ in range(6)]
        try:
            killed, *others = replicas
            wait_until_serving(killed)
            docker("kill", killed)
            # Each of these leaves a single replica to carry the load.
            for replica in others:
                docker("restart", replica)
                wait_until_serving(replica)
            docker("start", killed)
            wait_until_serving(killed)
        finally:
            finished.set()
    print(stack.compose("logs", "--no-color", "proxy"))
    answered = [load.result() for load in clients]
    assert min(answered) > 0
    print(f"{sum(answered)} requests, all with the same answer")


def test_a_refused_request_goes_to_another_replica(stack, replicas):
    def post(request):
        return requests.post(f"{stack.proxy}/fit", json=request, headers=AUTHORIZED, timeout=60)

    # A replica with a job open drains when it is stopped, and refuses new jobs meanwhile.
    endless = {"solver": "subgradient", "max_iterations": 10**9, "timeout_ms": 8000}
    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(post, EXAMPLE | endless) for _ in replicas]
        time.sleep(1)
        restart = pool.submit(docker, "restart", replicas[0])
        while not restart.done():
            assert post(EXAMPLE).status_code == 200
            time.sleep(0.1)
    assert [job.result().json()["code"] for job in jobs] == ["deadline"] * 3
    assert 'gave="503, 200"' in stack.compose("logs", "--no-color", "proxy")


def test_the_proxy_passes_on_errors_and_progress(stack, replicas):
    wrong = requests.post(f"{stack.proxy}/fit", json={"x": []}, headers=AUTHORIZED, timeout=30)
    assert (wrong.status_code, wrong.headers["content-type"]) == (422, "application/problem+json")
    path = {"x": EXAMPLE["x"], "y": EXAMPLE["y"]}
    headers = AUTHORIZED | {"accept": "application/x-ndjson"}
    stream = requests.post(f"{stack.proxy}/path", json=path, headers=headers, timeout=30)
    assert stream.headers["content-type"] == "application/x-ndjson"
    assert "points" in stream.text.splitlines()[-1]
