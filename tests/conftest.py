import pytest
from hypothesis import settings

pytest_plugins = ["support.wheel"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skipped test proves nothing, so it fails."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report
