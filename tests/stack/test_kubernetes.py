"""The kustomize base, against Kubernetes' schemas and against itself. No cluster is involved."""

import subprocess
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

BASE = Path(__file__).parents[2] / "deploy" / "kubernetes"


@pytest.fixture
def objects():
    built = subprocess.check_output(["kustomize", "build", BASE], text=True)
    return {item["kind"]: item for item in yaml.safe_load_all(built)}


@pytest.mark.parametrize("version", ["1.30", "1.35"])
def test_every_object_fits_the_strict_schema(objects, version):
    assert len(objects) == 4
    for item in objects.values():
        kubernetes_validate.validate(item, version, strict=True)


def test_the_schema_catches_a_misspelt_field(objects):
    objects["Deployment"]["spec"]["template"]["spec"]["containers"][0]["readynessProbe"] = {}
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(objects["Deployment"], "1.35", strict=True)


def test_the_objects_refer_to_one_another(objects):
    deployment = objects["Deployment"]
    pod = deployment["spec"]["template"]
    labels = pod["metadata"]["labels"]
    assert deployment["spec"]["selector"]["matchLabels"] == labels
    assert objects["Service"]["spec"]["selector"] == labels
    assert objects["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    target = objects["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]
    assert target["name"] == deployment["metadata"]["name"]
    port = pod["spec"]["containers"][0]["ports"][0]
    assert objects["Service"]["spec"]["ports"][0]["targetPort"] == port["name"]
