"""What a node does with a pod, but with plain processes: volumes are folders, and ports are free
ones on loopback."""

import os
import re
import subprocess

from support.cli import BUILD, environment
from support.process import Process, free_port, http_get


class Pod:
    """`world` has the content of each Secret and ConfigMap, and the path of each claim and host
    path, by name."""

    def __init__(self, template, name, node, world, folder):
        self.spec = template["spec"]
        self.name, self.world, self.folder = name, world, folder / name
        self.fields = {"metadata.name": name, "spec.nodeName": node}
        for label, value in template.get("metadata", {}).get("labels", {}).items():
            self.fields[f"metadata.labels['{label}']"] = value
        self.volumes = {volume["name"]: self.make(volume) for volume in self.spec["volumes"]}

    def make(self, volume):
        if claim := volume.get("persistentVolumeClaim"):
            return self.world[claim["claimName"]]
        host = volume.get("hostPath")
        if host and (host["path"] in self.world or host["type"] != "DirectoryOrCreate"):
            return self.world[host["path"]]

        folder = self.folder / volume["name"]
        folder.mkdir(parents=True)
        if config_map := volume.get("configMap"):
            for key, text in self.world[config_map["name"]].items():
                (folder / key).write_text(text)
        for source in volume.get("projected", {}).get("sources", []):
            for item in source["secret"]["items"]:
                content = self.world[source["secret"]["name"]][item["key"]]
                (folder / item["path"]).write_text(content)
        return folder

    def container(self, name=None):
        specs = self.spec.get("initContainers", []) + self.spec["containers"]
        return Container(self, next(spec for spec in specs if name in (None, spec["name"])))


class Container:
    def __init__(self, pod, spec):
        self.pod, self.spec = pod, spec
        self.places = {m["mountPath"]: str(pod.volumes[m["name"]]) for m in spec["volumeMounts"]}
        self.addresses = {}
        for port in spec.get("ports", []):
            address = self.addresses[port["name"]] = f"127.0.0.1:{free_port()}"
            self.places[f":{port['containerPort']}"] = address

        self.env = {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
        for variable in spec["env"]:
            field = variable.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath")
            value = pod.fields[field] if field else self.localise(variable["value"])
            self.env[variable["name"]] = value
        self.command = [self.localise(word) for word in spec["command"] + spec.get("args", [])]

    def localise(self, text):
        """Expands $(NAME) and $$ as Kubernetes does, and puts in our paths and ports."""
        text = re.sub(
            r"\$\$|\$\((\w+)\)", lambda m: self.env.get(m[1], m[0]) if m[1] else "$", text
        )
        places = "|".join(map(re.escape, sorted(self.places, key=len, reverse=True)))
        return re.sub(
            rf"(?:^|(?<==))({places})(?=/|$)", lambda m: self.places[m[1]], text, flags=re.M
        )

    def start(self):
        log_path = self.pod.folder / f"{self.spec['name']}.log"
        self.process = Process(self.command, log_path, self.env)
        return self

    def run(self, *command):
        """The output of a Job's container; or, given a command, of `kubectl exec`."""
        done = subprocess.run(
            command or self.command, env=environment(**self.env), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def passes(self, probe):
        assert self.process.running, self.process.log
        request = self.spec[probe]["httpGet"]
        return http_get(self.addresses[request["port"]], request["path"])[0] == 200
