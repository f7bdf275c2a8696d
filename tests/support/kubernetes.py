"""A real Kubernetes control plane on loopback. It has no node, so pods are made but never run."""

import json
import os
import secrets
import subprocess

from support.chart import CHART, helm
from support.process import Process, free_port, wait_for

CONTROLLERS = "statefulset,daemonset,job,cronjob,serviceaccount,garbagecollector,disruption"

# The operators' own definitions are not part of the project. These stand-ins take any content.
CUSTOM_KINDS = {
    "keda.sh/v1alpha1": ["ScaledObject", "TriggerAuthentication"],
    "kafka.strimzi.io/v1": ["KafkaTopic", "KafkaUser"],
    "monitoring.coreos.com/v1": ["ServiceMonitor", "PrometheusRule"],
}


def stand_in(api_version, kind):
    group, version = api_version.split("/")
    plural = kind.lower() + "s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


class ControlPlane:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.kubeconfig = folder / "kubeconfig"
        own = {"KUBECONFIG": str(self.kubeconfig), "KUBECACHEDIR": str(folder / "cache")}
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("HELM_")} | own

    def __enter__(self):
        try:
            self.start_api_server(self.start_etcd())
            for api_version, kinds in CUSTOM_KINDS.items():
                for kind in kinds:
                    self.create(stand_in(api_version, kind))
            self.must("wait", "--for=condition=Established", "crd", "--all")
            self.start(
                "kube-controller-manager",
                kubeconfig=self.kubeconfig,
                secure_port=0,
                leader_elect="false",
                controllers=CONTROLLERS,
            )
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes):
            process.kill()

    def start(self, program, **options):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        self.processes.append(Process([program, *flags], self.folder / f"{program}.log"))

    def start_etcd(self):
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.start(
            "etcd",
            data_dir=self.folder / "etcd",
            unsafe_no_fsync="true",
            listen_client_urls=clients,
            advertise_client_urls=clients,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
        )
        return clients

    def start_api_server(self, etcd):
        token, key = secrets.token_hex(16), self.folder / "accounts.key"
        (self.folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
        self.write_kubeconfig(token)
        self.start(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            secure_port=self.port,
            endpoint_reconciler_type="none",
            cert_dir=self.folder / "certs",
            token_auth_file=self.folder / "tokens.csv",
            authorization_mode="RBAC",
            allow_privileged="true",
            service_account_key_file=key,
            service_account_signing_key_file=key,
            service_account_issuer=self.url,
            service_cluster_ip_range="10.96.0.0/24",
        )

        def ready():
            for process in self.processes:
                assert process.running, process.log[-2000:]
            return self.kubectl("get", "--raw", "/readyz").returncode == 0

        wait_for(ready, "the API server", timeout=300)

    def write_kubeconfig(self, token):
        cluster = {"server": self.url, "certificate-authority": "certs/apiserver.crt"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
            "current-context": "local",
        }
        self.kubeconfig.write_text(json.dumps(config))
        self.kubeconfig.chmod(0o600)

    def kubectl(self, *args, stdin=""):
        command = ["kubectl", *map(str, args)]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, env=self.env)

    def must(self, *args, stdin=""):
        done = self.kubectl(*args, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def create(self, resource):
        self.must("create", "-f", "-", stdin=json.dumps(resource))

    def get(self, kinds, namespace):
        """The resources, by name."""
        found = json.loads(self.must("get", kinds, "-n", namespace, "-o", "json"))["items"]
        return {resource["metadata"]["name"]: resource for resource in found}

    def namespace(self, level="restricted"):
        """A new one, which enforces that Pod Security level and warns by it."""
        name = f"n{secrets.token_hex(4)}"
        labels = {f"pod-security.kubernetes.io/{mode}": level for mode in ("enforce", "warn")}
        metadata = {"name": name, "labels": labels}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        wait_for(lambda: self.get("serviceaccounts", name), "the namespace's default account")
        return name

    def helm(self, verb, namespace, *args, values=None):
        chart = [CHART] if values is not None else []
        done = helm(verb, "tw", *chart, *args, "-n", namespace, values=values, env=self.env)
        assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
        return done.stdout
