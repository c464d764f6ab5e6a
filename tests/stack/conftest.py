"""Starts the binary that ENETD_BINARY names."""

import os
import socket
import subprocess
import time

import pytest
import requests


@pytest.fixture(scope="session")
def serve():
    """Starts a server with the given flags on a free port, and returns its URL."""
    servers = []

    def start(*flags):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        command = [os.environ["ENETD_BINARY"], "--listen", address, *flags]
        servers.append(subprocess.Popen(command))
        for _ in range(200):
            try:
                requests.get(f"http://{address}/readyz", timeout=5).raise_for_status()
                return f"http://{address}"
            except requests.ConnectionError:
                time.sleep(0.05)
        pytest.fail("the server did not start")

    yield start
    for server in servers:
        server.terminate()
        server.wait()


@pytest.fixture(scope="session")
def url(serve):
    return serve()
