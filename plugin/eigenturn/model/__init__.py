"""The trained model, and what its file calls each part."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from safetensors import SafetensorError

from eigenturn.clustering.merge_model import MergeModel, PairModel
from eigenturn.clustering.pair_network import PairNetwork, PairRound
from eigenturn.confidence.calibration import Calibration
from eigenturn.diarizers.overlap import OverlapModel
from eigenturn.errors import EigenturnError, blaming
from eigenturn.features import Filterbank, FrameMap, Mfcc
from eigenturn.identity.matcher import Matcher
from eigenturn.model import storage
from eigenturn.model.migrations import FORMAT_VERSION, migrate
from eigenturn.model.storage import Kind
from eigenturn.neural import hub
from eigenturn.numeric.arrays import Floats
from eigenturn.numeric.convolution import Convolution, ResidualBlock
from eigenturn.numeric.dense import Dense
from eigenturn.numeric.gmm import Gmm
from eigenturn.numeric.logistic import QuadraticLogistic
from eigenturn.speech.overlap import OverlapNetwork
from eigenturn.speech.pyramid import Pyramid
from eigenturn.speech.trained import SpeechModel
from eigenturn.speech.transient import FrameFeatures, TransientModel
from eigenturn.supervectors.encoder import Encoder, EncoderBranch
from eigenturn.supervectors.trained import Branch, SpeakerModel, TelephoneEmbedder
from eigenturn.supervectors.wccn import Wccn

FILE_NAME = "model.safetensors"
BUNDLED = Path(__file__).parent / FILE_NAME


@dataclass(frozen=True)
class CepstralModel:
    """A UBM and NAP, with the features they were trained on."""

    filterbank: Filterbank
    mfcc: Mfcc
    ubm: Gmm
    nap: Floats


@dataclass(frozen=True)
class Model:
    """Everything that training produces. Presets pick the parts they need."""

    filterbank: Filterbank
    speech: SpeechModel
    speakers: SpeakerModel
    redundancy: MergeModel | PairModel
    calibration: Calibration | None
    cepstral: CepstralModel
    transient: TransientModel
    overlap: OverlapModel | None = None
    matcher: Matcher | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str] = BUNDLED) -> Self:
        path = model_file(path)
        with blaming(path):
            path.stat()
        with blaming(f"{path}: not an eigenturn model", SafetensorError, KeyError, TypeError, ValueError):
            version = storage.read_version(path)
            if version > FORMAT_VERSION:
                raise EigenturnError(
                    f"{path}: the model has format {version}, and this release reads formats up to "
                    f"{FORMAT_VERSION}; upgrade eigenturn"
                )
            tree = storage.read(path)
            migrate(tree, version)
            try:
                model = storage.from_tree(tree, SCHEMA)
            except storage.UnknownPartError as part:
                raise EigenturnError(
                    f"{path}: the model has a part `{part}`, which this release lacks; upgrade eigenturn"
                ) from None
        if not isinstance(model, cls):
            raise EigenturnError(f"{path}: not an eigenturn model, but a part of one")
        return model

    @cached_property
    def identity(self) -> str:
        """A digest of the parts that make speaker embeddings. Those of two models compare if it is equal."""
        return identity_of(self.filterbank, self.speakers)

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.write(Path(path), FORMAT_VERSION, storage.to_tree(self, SCHEMA))


# These names are the file's. When a field is renamed, write `entry="new_field"`.
# A new kind needs only a line here, and a new entry only its name and a default for its field.
# Any other change needs a migration.
SCHEMA = {
    "model": Kind(
        Model,
        "filterbank",
        "speech",
        "speakers",
        "redundancy",
        "calibration",
        "cepstral",
        "transient",
        "overlap",
        "matcher",
    ),
    "filterbank": Kind(Filterbank, "window", "hop", "narrow_bands", "wide_bands"),
    "frame_map": Kind(FrameMap, "weights", "bias"),
    "gmm": Kind(Gmm, "weights", "means", "variances"),
    "gmm_vad": Kind(SpeechModel, "frames", "background", "sounds", "summary", "classes", "blocks", "misses"),
    "residual_block": Kind(ResidualBlock, "hidden", "output"),
    "convolution": Kind(Convolution, "kernel", "bias", "strides"),
    "extractor": Kind(
        SpeakerModel,
        "narrow",
        "wide",
        "encoder",
        "wide_base",
        narrow_wccn="narrow_whitening",
        wide_wccn="wide_whitening",
    ),
    "encoder": Kind(Encoder, "branch", "wccn", "weight", "for_wideband"),
    "encoder_branch": Kind(
        EncoderBranch,
        "narrow_bands",
        "spectral",
        "dense",
        "context",
        "output",
        "ubm",
        "projection",
        "relevance",
    ),
    "telephone_embedder": Kind(TelephoneEmbedder, "branch", "wccn"),  # in the frameworks' checkpoints
    "linear_branch": Kind(Branch, "frames", "ubms", "projection", "relevance"),
    "wccn": Kind(Wccn, "mean", "matrix"),
    "merge_model": Kind(MergeModel, "classifier", "segment", "pitch_bands"),
    "pair_model": Kind(PairModel, "networks", "segment", "pitch_bands", "for_wideband"),
    "pair_network": Kind(
        PairNetwork, "features", "means", "deviations", "hidden", "state", "rounds", "judge"
    ),
    "pair_round": Kind(PairRound, "judge", "from_clusters", "from_pairs", "update"),
    "dense": Kind(Dense, "weights", "bias"),
    "calibration": Kind(Calibration, "own", "other", "count"),
    "quadratic_logistic": Kind(QuadraticLogistic, "features", "lowest", "highest", "weights"),
    "cepstral": Kind(CepstralModel, "filterbank", "mfcc", "ubm", "nap"),
    "matcher": Kind(Matcher, "mean", "projection", "moments", "slope", "weights"),
    "mfcc": Kind(Mfcc, "coefficients", "derivatives", "absolute"),
    "transient_vad": Kind(TransientModel, "features", "pyramid"),
    "transient_features": Kind(FrameFeatures, "coefficients", "absolute", "softness", "stride"),
    "overlap": Kind(OverlapModel, "network", "talkers", "purity"),
    "overlap_network": Kind(OverlapNetwork, "n_bands", "spectral", "dense", "context", "output"),
    "pyramid": Kind(Pyramid, "points", "residuals", "widest"),
}


def identity_of(filterbank: Filterbank, speakers: SpeakerModel) -> str:
    return storage.digest(storage.to_tree((filterbank, speakers.telephone), SCHEMA))


def load_model(path: str | os.PathLike[str] | None) -> Model:
    """The bundled model, unless one is named."""
    return Model.load(BUNDLED if path is None else path)


def hub_address(path: str | os.PathLike[str]) -> str | None:
    """A `Path` keeps only one of the scheme's slashes."""
    scheme, _, rest = Path(path).as_posix().partition("/")
    return hub.SCHEME + rest if f"{scheme}//" == hub.SCHEME else None


def model_file(path: str | os.PathLike[str]) -> Path:
    """A model is named by its file, by the folder that training wrote it to, or as `hf://owner/name`."""
    if address := hub_address(path):
        return hub.download(address if address.endswith(".safetensors") else f"{address}/{FILE_NAME}")
    return Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
