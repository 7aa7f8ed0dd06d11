import os
import signal
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
import soundfile
from hypothesis import settings

from eigenturn.audio import read_samples
from eigenturn.formats import rttm
from eigenturn.turns import FrameClock
from no_skips import NO_CORPUS
from support import DEMO, peer_model

os.environ["PYANNOTE_METRICS_ENABLED"] = "false"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=80)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def keep_lazy_modules_lazy():
    """Hypothesis asks every module for its file, and SpeechBrain's lazy ones would import k2 to answer."""
    for module in list(sys.modules.values()):
        if type(module).__module__ == "speechbrain.utils.importutils":
            module.__file__ = None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems():
    keep_lazy_modules_lazy()


def pytest_runtest_setup():
    keep_lazy_modules_lazy()


@pytest.fixture(scope="session")
def sample():
    """pyannote.audio's real 30 s telephone conversation between two people."""
    return Path(distribution("pyannote.audio").locate_file("pyannote/audio/sample/sample.wav"))


@pytest.fixture(scope="session")
def sample_turns(sample):
    return rttm.read(sample.with_suffix(".rttm"))["sample"]


@pytest.fixture(scope="session")
def demo():
    """The synthetic conversation at 16 kHz."""
    return read_samples(DEMO, 16000)


@pytest.fixture(scope="session")
def demo_turns():
    return rttm.read(DEMO.with_suffix(".rttm"))[DEMO.stem]


@pytest.fixture(scope="session")
def corpus():
    if "EIGENTURN_CORPUS" not in os.environ:
        pytest.skip(NO_CORPUS)
    return Path(os.environ["EIGENTURN_CORPUS"])


@pytest.fixture(scope="session")
def readers(corpus):
    """Four minutes of each of four unlike people at 16 kHz, equally loud: man, woman, man, woman."""
    names = ("7018_75789", "8280_266249", "7105_2340", "669_129074")
    takes = [read_samples(corpus / f"train/librispeech/{name}.opus", 16000) for name in names]
    return [0.05 * take / take.std() for take in takes]


@pytest.fixture(scope="session")
def sample_samples(sample):
    return read_samples(sample, 16000)


@pytest.fixture(scope="session")
def voices(tmp_path_factory, sample_samples, sample_turns, demo, demo_turns):
    """Two real voices and two synthetic ones, a folder each. Where both of the real ones talk is left out."""
    folder, clock = tmp_path_factory.mktemp("voices"), FrameClock(1 / 16000)
    for samples, turns in ((sample_samples, sample_turns), (demo, demo_turns)):
        for turn in turns:
            (folder / turn.speaker).mkdir(exist_ok=True)
            others = [(other.start, other.end) for other in turns if other.speaker != turn.speaker]
            alone = clock.mask([(turn.start, turn.end)], len(samples)) & ~clock.mask(others, len(samples))
            if alone.any():
                soundfile.write(folder / turn.speaker / f"{turn.start}.wav", samples[alone], 16000)
    return folder


@pytest.fixture(scope="session")
def campplus(pytestconfig):
    return peer_model(pytestconfig, "campplus", ".onnx")


@pytest.fixture(scope="session")
def segmentation(pytestconfig):
    """The real weights of segmentation-3.0."""
    return peer_model(pytestconfig, "segmentation", ".bin")
