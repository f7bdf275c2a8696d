import os

import pytest

pytest.register_assert_rewrite("support")

from support.cli import SAMPLES  # noqa: E402


@pytest.fixture(scope="session")
def samples():
    """The folder of public sample files, which are not part of the project."""
    if not SAMPLES.is_dir():
        pytest.skip(f"no sample files at {SAMPLES}")
    return SAMPLES


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip fails in CI: {report.longrepr}"
    return report
