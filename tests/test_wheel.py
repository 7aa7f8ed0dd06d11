import subprocess
import sys
import zipfile

from support import DEMO, ROOT


def test_the_wheel_carries_everything_that_the_package_reads(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
        packed = set(wheel.namelist())
    assert {
        f"eigenturn/{path.relative_to(ROOT).as_posix()}" for path in (ROOT / "hparams").rglob("*.yaml")
    } <= packed
    script = f"import eigenturn; print(eigenturn.__file__, eigenturn.diarize({str(DEMO)!r}).render('html'))"
    output = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True
    ).stdout.decode()
    assert output.startswith(str(tmp_path))
    assert "SPEAKER_01" in output


def test_a_clone_needs_no_symbolic_links():
    """On Windows, git writes each as a text file."""
    folders = ["docs", "hparams", "plugin", "recipes", "tests"]
    assert [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_symlink()] == []
