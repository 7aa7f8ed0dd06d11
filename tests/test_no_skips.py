import subprocess
import sys

from no_skips import NO_CORPUS
from support import ROOT

TESTS = f"""
import pytest

@pytest.fixture
def download(): pytest.skip("no network")

def test_in_a_fixture(download): pass
@pytest.mark.skip
def test_marked(): pass
def test_in_the_test(): pytest.skip()
def test_corpus(): pytest.skip({NO_CORPUS!r})
"""


def test_in_ci_only_the_corpus_may_be_missing(tmp_path):
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_whole.py").write_text("import pytest\npytest.importorskip('nowhere')\n")
    options = [
        "-p",
        "no_skips",
        "-o",
        f"pythonpath={ROOT.as_posix()}/tests",
        "--continue-on-collection-errors",
    ]
    process = subprocess.run(
        [sys.executable, "-m", "pytest", *options], cwd=tmp_path, capture_output=True, text=True
    )
    assert "1 failed, 1 skipped, 3 errors" in process.stdout
