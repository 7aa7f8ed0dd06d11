"""Building a diarizer from a preset or from a user's hyperpyyaml file."""

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from hyperpyyaml import load_hyperpyyaml

from eigenturn.diarizers.diarizer import Detector, Diarizer
from eigenturn.diarizers.hybrid import HybridMethod
from eigenturn.diarizers.trained import TrainedMethod
from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.files import file_version
from eigenturn.formats.hparams import Outline
from eigenturn.model import BUNDLED, Model, identity_of, model_file
from eigenturn.neural.embedding import EmbeddingSource
from eigenturn.speech.energy import EnergyDetector
from eigenturn.speech.trained import TrainedDetector
from eigenturn.speech.transient import TransientDetector
from eigenturn.stage_types import check_types
from eigenturn.supervectors.speakers import SpeakerEmbedder

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds a copy of the folder that a checkout has at its top.
HPARAMS = _PACKAGE / "hparams" if (_PACKAGE / "hparams").is_dir() else _PACKAGE.parents[1] / "hparams"
PRESETS = HPARAMS / "presets"
TUNED = "tuned.yaml"
DETECTORS: dict[str, Callable[[Model], Detector]] = {
    "trained": lambda model: TrainedDetector(model.speech),
    "energy": lambda _: EnergyDetector(),
    "transient": lambda model: TransientDetector(model.transient),
}
_LOADING = threading.RLock()  # hyperpyyaml switches a global in the YAML library while it loads


@cache
def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def config_file(config: str | os.PathLike[str]) -> Path:
    """The settings of a recipe's run hold none of its tuning, so the tuned preset beside them is meant."""
    path = PRESETS / f"{config}.yaml" if config in preset_names() else Path(config)
    if path.name == "hyperparams.yaml" and path.with_name(TUNED).is_file():
        return path.with_name(TUNED)
    return path


def load_diarizer(
    config: str | os.PathLike[str] = "default",
    model: str | os.PathLike[str] | None = None,
    embedding: EmbeddingSource | None = None,
    budget: float | None = None,
    detector: str | None = None,
) -> Diarizer:
    """A config file is code: loading it calls whatever it names."""
    path = config_file(config)
    if not path.is_file():
        raise EigenturnError(f"{config}: neither a preset ({', '.join(preset_names())}) nor a YAML file")
    weights = model_file(BUNDLED if model is None else model).absolute()
    changed = (file_version(path), file_version(weights))
    with blaming(weights):
        weights.stat()
    diarizer = _build(path.absolute(), weights, changed)
    if detector is not None:
        diarizer = with_detector(diarizer, detector, weights)
    if embedding is None and budget is None:
        return diarizer
    method = diarizer.method
    if not isinstance(method, HybridMethod):
        raise EigenturnError(
            f"{config}: uses no neural embedding; an embedding and a budget need the hybrid preset"
        )
    if embedding is not None:
        method = replace(method, embedding=embedding)
    if budget is not None:
        method = replace(method, budget=budget, least_budget=0)
    check_types(method)
    return replace(diarizer, method=method)


def with_detector(diarizer: Diarizer, name: str, weights: str | os.PathLike[str]) -> Diarizer:
    detector = _detector(name, Path(weights), file_version(Path(weights)))
    return replace(diarizer, detector=detector, guide=diarizer.guide or diarizer)


def model_warnings(
    config: str | os.PathLike[str], model: str | os.PathLike[str] | None, detector: str | None
) -> tuple[str, ...]:
    """For arguments that `load_diarizer` has accepted: whether a model was named in vain."""
    if model is None or model_file(model).absolute() == BUNDLED or detector not in (None, "energy"):
        return ()
    path = config_file(config)
    if _reads_model(path.absolute(), file_version(path)):
        return ()
    return (
        f"{config} uses no trained model, so {model} changes only the speakers' embeddings "
        "and the choice of channels",
    )


@lru_cache(maxsize=32)
def _reads_model(config: Path, _changed: object) -> bool:
    return "model_file" in Outline(config.read_text(encoding="utf-8-sig")).referred_to()


@lru_cache(maxsize=8)
def _detector(name: str, weights: Path, _changed: object) -> Detector:
    if name not in DETECTORS:
        raise EigenturnError(f"{name}: not a VAD; there are {', '.join(DETECTORS)}")
    return DETECTORS[name](Model.load(weights))


@lru_cache(maxsize=32)
def _build(config: Path, weights: Path, _changed: object) -> Diarizer:
    with _LOADING, blaming(config, Exception), config.open(encoding="utf-8-sig") as text:
        stages = load_hyperpyyaml(text, {"model_file": str(weights)}, overrides_must_match=False)
    diarizer = stages.get("diarizer")
    if not isinstance(diarizer, Diarizer):
        raise EigenturnError(f"{config}: needs a `diarizer` entry that builds a Diarizer, as presets do")
    if "tuned_for" in stages and stages["tuned_for"] != Model.load(weights).identity:
        raise EigenturnError(f"{config}: was tuned for another model; name that one too, as with --model")
    try:
        check_types(diarizer)
    except EigenturnError as error:
        raise EigenturnError(f"{config}: {error}") from None
    if isinstance(diarizer.method, TrainedMethod):
        own = stages.get("model")
        if isinstance(own, Model) and own.filterbank != diarizer.filterbank:
            raise EigenturnError(
                f"{config}: the trained method needs the filterbank that its model was trained on; "
                "set `filterbank: !ref <model.filterbank>`"
            )
        return replace(diarizer, model_identity=identity_of(diarizer.filterbank, diarizer.method.speakers))
    model = Model.load(weights)
    embedder = SpeakerEmbedder(model.filterbank, model.speakers)
    return replace(
        diarizer,
        guide=load_diarizer("default", weights),
        speaker_embedder=embedder,
        model_identity=model.identity,
    )
