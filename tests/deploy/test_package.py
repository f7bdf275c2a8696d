"""The .deb and `make install`, each in a minimal system of this machine's Debian release."""

import platform
import subprocess

import pytest
from support.cli import BUILD, ROOT
from support.container import Container
from support.demo import RUN_DEMO, assert_finds_what_the_build_does
from synth import write_demo

APT = "apt-get -y -qq --no-install-recommends"
CONFIG = "/etc/tracewarden/tracewarden.conf"

pytestmark = pytest.mark.timeout(1800)


@pytest.fixture
def system():
    suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
    image = subprocess.check_output([ROOT / "deploy" / "debian" / "root", suite], text=True)
    with Container(image.strip()) as container:
        yield container


def assert_does_the_main_job(system, folder):
    fleet = write_demo(folder / "fleet").root
    system.copy(fleet, "/fleet")
    assert_finds_what_the_build_does(fleet, system.run("tracewarden", *RUN_DEMO, "/fleet"))


def test_the_package_installs_works_and_goes(system, tmp_path):
    [package] = (BUILD / "deb").glob("*.deb")
    system.copy(package, "/tracewarden.deb")
    system.shell(f"{APT} update && {APT} install /tracewarden.deb")
    assert_does_the_main_job(system, tmp_path)
    assert system.run("dpkg", "--verify", "tracewarden") == ""

    system.shell(f"{APT} install systemd")
    assert system.shell("systemd-analyze verify --man=no tracewarden-ship.service 2>&1") == ""

    system.shell(f"echo 'listen = :1' >>{CONFIG} && dpkg -i /tracewarden.deb")
    assert system.run("tail", "-n1", CONFIG) == "listen = :1\n"
    system.shell(f"{APT} purge tracewarden")
    assert system.run("find", "/usr", "/etc", "-name", "*tracewarden*") == ""


def test_a_fresh_clone_installs_what_works_without_it(system, tmp_path):
    subprocess.run(["git", "clone", "-q", ROOT, tmp_path / "clone"], check=True)
    system.copy(tmp_path / "clone", "/clone")
    system.shell('cd /clone && deploy/install-deps build && make -j"$(nproc)" && make install')
    system.shell("rm -r /clone")
    assert_does_the_main_job(system, tmp_path)
