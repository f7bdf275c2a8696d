"""The chart against a real API server and its controllers."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.chart import EVERYTHING, LEAST, SIDECAR, arguments, component, manifest, merged
from support.kafka import ANALYSIS_STAGES, INPUTS
from support.kubernetes import ControlPlane
from support.process import wait_for

WORKLOADS = "statefulsets,daemonsets,cronjobs,jobs,pods"
OTHERS = "services,poddisruptionbudgets,configmaps,networkpolicies,scaledobjects,kafkausers"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("kubernetes")) as plane:
        yield plane


def dry_run(cluster, namespace, text):
    strict = ["--dry-run=server", "--warnings-as-errors", "--validate=strict"]
    place = ["-n", namespace] if namespace else []
    return cluster.kubectl("apply", *place, *strict, "-f", "-", stdin=text)


def await_pods(cluster, namespace, components):
    def made():
        return sorted(map(component, cluster.get("pods", namespace).values()))

    wait_for(lambda: made() == sorted(components), f"the pods of {components}")


def through_the_hook(cluster, verb, namespace, values):
    """No node runs the topics Job, so its pod is marked as done, as a node would mark it."""

    def hook_pods():
        assert not release.done(), release.result()
        pods = cluster.get("pods", namespace).items()
        return [
            n for n, p in pods if component(p) == "topics" and p["status"]["phase"] == "Pending"
        ]

    with ThreadPoolExecutor() as pool:
        release = pool.submit(cluster.helm, verb, namespace, "--timeout=2m", values=values)
        [pod] = wait_for(hook_pods, "the hook's pod")
        done = json.dumps({"status": {"phase": "Succeeded"}})
        cluster.must("patch", "pod", pod, "-n", namespace, "--subresource=status", "-p", done)
        return release.result()


@pytest.mark.parametrize("values", [LEAST, EVERYTHING], ids=["default", "everything"])
@pytest.mark.parametrize(
    "release", ["tw", "1.0", "a-release-with-the-longest-name-that-helm-will-accept"]
)
def test_the_server_takes_it_without_a_warning(cluster, values, release):
    values = merged(values, {"ship": {"namespace": cluster.namespace("privileged")}})
    done = dry_run(cluster, None, manifest(values, release, cluster.namespace()))
    assert done.returncode == 0, done.stderr


def test_restricted_refuses_the_node_agent_and_takes_the_sidecar(cluster):
    namespace = cluster.namespace()
    agent = manifest(merged(LEAST, {"ship": {"enabled": True}}), namespace=namespace)
    refused = dry_run(cluster, namespace, agent)
    assert refused.returncode != 0 and "hostPath" in refused.stderr
    taken = dry_run(cluster, namespace, SIDECAR.read_text())
    assert taken.returncode == 0, taken.stderr


def test_install_upgrade_rollback_and_uninstall(cluster):
    namespace = cluster.namespace()
    notes = through_the_hook(cluster, "install", namespace, LEAST)
    await_pods(cluster, namespace, ANALYSIS_STAGES)
    assert "exec tw-tracewarden-classify-0 -- tracewarden status" in notes
    assert "tw-tracewarden-classify-0" in cluster.get("pods", namespace)

    change = {"rules": "rules: []", "stages": {"decode": {"replicas": 3}}}
    change |= {"alerts": {"webhooks": ["https://hook.example"]}}
    through_the_hook(cluster, "upgrade", namespace, merged(LEAST, change))
    await_pods(cluster, namespace, [*INPUTS, "decode", "decode"])
    assert "--rules" in str(arguments(cluster.get("sts", namespace)["tw-tracewarden-decode"]))

    cluster.helm("rollback", namespace, 1)
    await_pods(cluster, namespace, ANALYSIS_STAGES)
    assert "--rules" not in str(arguments(cluster.get("sts", namespace)["tw-tracewarden-decode"]))

    cluster.helm("uninstall", namespace)
    wait_for(lambda: not cluster.get(f"{WORKLOADS},{OTHERS}", namespace), "everything to go")


def test_everything_gets_its_pods_and_the_topics_outlive_it(cluster):
    namespace, agents = cluster.namespace(), cluster.namespace("privileged")
    taint = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
    node = {"metadata": {"name": "node-01"}, "spec": {"taints": [taint]}}
    cluster.create({"apiVersion": "v1", "kind": "Node"} | node)
    values = merged(EVERYTHING, {"ship": {"namespace": agents}})
    cluster.helm("install", namespace, values=values)
    cluster.must("create", "job", "now", "--from=cronjob/tw-tracewarden-probe", "-n", namespace)
    await_pods(cluster, namespace, [*INPUTS, "replay", "probe", "probe"])
    await_pods(cluster, agents, ["ship"])

    jobs = set(cluster.get("jobs", namespace))
    cluster.helm("upgrade", namespace, values=merged(values, {"replay": {"from": "-2h"}}))
    assert len(set(cluster.get("jobs", namespace)) - jobs) == 1

    topics = set(cluster.get("kafkatopics", namespace))
    cluster.helm("uninstall", namespace)
    await_pods(cluster, agents, [])
    assert topics and set(cluster.get("kafkatopics", namespace)) == topics
