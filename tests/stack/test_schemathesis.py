"""Requests generated from the served spec get no 500, and no reply that the spec forbids.

PHASES and EXAMPLES, in the environment, make the run longer.
"""

import os
import subprocess
import sys

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


def test_generated_requests_get_replies_that_keep_to_the_spec(serve, tmp_path):
    url = serve("--max-memory-bytes", str(256 << 20))
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.yaml"),
        *("--checks", ",".join(CHECKS), "--phases", os.environ.get("PHASES", "examples,fuzzing")),
        *("--max-examples", os.environ.get("EXAMPLES", "20"), "--seed", "1"),
        *("--suppress-health-check", "all", "--no-color"),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stdout + run.stderr
