"""The model under which resegmentation scores single frames."""

from dataclasses import dataclass

from eigenturn.features import FrameMap, Spectrogram
from eigenturn.numeric.arrays import Ints
from eigenturn.numeric.gmm import Gmm
from eigenturn.supervectors.statistics import AlignedFrames


@dataclass(frozen=True)
class FrameModel:
    """One UBM, on a linear map of the relative log powers."""

    frames: FrameMap
    ubm: Gmm

    def align(self, spectrogram: Spectrogram, index: Ints) -> AlignedFrames:
        """The frames that `index` numbers."""
        features = spectrogram.relative_log_power(index, self.frames.n_inputs)
        return AlignedFrames.of(self.frames(features), self.ubm)
