"""The image that `make image-test` has built."""

import json
import re

import pytest
from support.container import Container, buildah
from support.demo import RUN_DEMO, assert_finds_what_the_build_does
from support.kafka import INPUTS
from synth import write_demo

IMAGE = "localhost/tracewarden:test"


@pytest.fixture(scope="module")
def container():
    with Container(IMAGE) as made:
        yield made


def test_it_runs_the_demo_as_a_user_who_can_change_nothing(container, tmp_path):
    config = json.loads(buildah("inspect", "--type", "image", IMAGE))["OCIv1"]["config"]
    assert config["User"] == "65532:65532"
    assert container.run("id", "-u") == "65532\n"
    assert container.run("find", "/usr", "/etc/tracewarden", "-type", "f", "-writable") == ""

    fleet = write_demo(tmp_path).root
    container.copy(fleet, "/fleet")
    found = container.run(*config["Entrypoint"], *RUN_DEMO, "/fleet")
    assert_finds_what_the_build_does(fleet, found)


def test_it_has_what_the_chart_starts(container):
    for stage in INPUTS:
        assert f"Usage: tracewarden {stage}" in container.run(f"tracewarden-{stage}", "--help")
    container.run("bash", "-o", "pipefail", "-c", "test -s /etc/ssl/certs/ca-certificates.crt")


def test_its_librdkafka_can_use_scram(container):
    version = re.search(
        r"librdkafka (\d+)\.(\d+)\.(\d+)", container.run("tracewarden", "--version")
    )
    assert tuple(map(int, version.groups())) >= (2, 6, 1)


def test_no_compiler_or_source_is_left(container):
    programs = set(container.run("ls", "/usr/bin").split())
    assert "tracewarden" in programs
    assert not programs & {"cc", "gcc", "g++", "cpp", "clang", "as", "ld", "make"}
    packages = container.run("dpkg-query", "-W", "-f", "${Package}\n").split()
    assert [package for package in packages if package.endswith("-dev")] == []
    assert container.shell("test ! -e /source && ls -A /tmp") == ""
