"""With `pytest -p no_skips`, a skip is a failure, unless it is for want of the corpus."""

import pytest

NO_CORPUS = "EIGENTURN_CORPUS names no corpus"


def fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if not reason.endswith(NO_CORPUS):
            report.outcome = "failed"
            report.longrepr = f"No test may be skipped here. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
