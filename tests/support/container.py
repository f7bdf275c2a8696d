"""Containers without an engine: buildah runs their commands in a chroot."""

import subprocess


def buildah(*args):
    done = subprocess.run(["buildah", *map(str, args)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


class Container:
    def __init__(self, image):
        self.name = buildah("from", "--pull-never", image).strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        buildah("rm", self.name)

    def copy(self, source, target):
        buildah("copy", self.name, source, target)

    def run(self, *command):
        return buildah("run", "--isolation", "chroot", self.name, "--", *command)

    def shell(self, script):
        return self.run("env", "DEBIAN_FRONTEND=noninteractive", "sh", "-ec", script)
