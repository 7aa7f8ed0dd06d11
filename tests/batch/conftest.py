import pytest
import soundfile


@pytest.fixture
def archive(tmp_path, demo):
    """`fill(n)` makes that many different recordings in tmp_path/in."""

    def fill(count):
        for number in range(count):
            path = tmp_path / f"in/day {number % 2}/call{number:03}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, demo[number * 999 :: 2], 8000)
        return sorted((tmp_path / "in").rglob("*.wav"))

    return fill
