"""Rendering the Helm chart."""

import json
import subprocess

import yaml
from confluent_kafka.admin import ConfigResource, ConfigSource

from support.cli import ROOT

CHART = ROOT / "helm" / "tracewarden"
EVERYTHING = yaml.safe_load((ROOT / "tests/deploy/chart/everything.yaml").read_text())
LEAST = {"kafka": {"brokers": "kafka.example:9092"}}
SIDECAR = ROOT / "deploy" / "sidecar.yaml"


def merged(values, *changes):
    for change in changes:
        values = values | {
            key: merged(values.get(key, {}), value) if isinstance(value, dict) else value
            for key, value in change.items()
        }
    return values


def helm(*args, values=None, env=None):
    given = ["--values", "-"] if values is not None else []
    command = ["helm", *map(str, args), *given]
    return subprocess.run(
        command, input=json.dumps(values), capture_output=True, text=True, env=env
    )


def manifest(values, release="tw", namespace="pipeline"):
    done = helm("template", release, CHART, "--namespace", namespace, values=values)
    assert done.returncode == 0, done.stderr
    return done.stdout


def render(values, **names):
    return [resource for resource in yaml.safe_load_all(manifest(values, **names)) if resource]


def component(resource):
    return resource["metadata"]["labels"]["app.kubernetes.io/component"]


def of_kind(resources, kind):
    return [resource for resource in resources if resource["kind"] == kind]


def by_component(resources, kind):
    return {component(resource): resource for resource in of_kind(resources, kind)}


def pod_template(workload):
    spec = workload["spec"]
    return (spec["jobTemplate"]["spec"] if "jobTemplate" in spec else spec)["template"]


def container(workload):
    return pod_template(workload)["spec"]["containers"][0]


def arguments(workload):
    return container(workload)["args"]


def topic_settings(pipeline, prefix):
    """Of each topic under the prefix: its partitions, and the settings that it was made with."""
    own = ConfigSource.DYNAMIC_TOPIC_CONFIG.value
    pipeline.await_topics(prefix)
    topics = pipeline.admin.list_topics(timeout=60).topics
    asked = [ConfigResource("topic", name) for name in topics if name.startswith(prefix)]
    return {
        topic.name: (
            len(topics[topic.name].partitions),
            {name: entry.value for name, entry in answer.result().items() if entry.source == own},
        )
        for topic, answer in pipeline.admin.describe_configs(asked).items()
    }
