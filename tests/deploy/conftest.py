from system.conftest import brokers, pipeline, pytest_runtest_makereport  # noqa: F401
