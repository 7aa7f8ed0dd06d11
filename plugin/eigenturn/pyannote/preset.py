"""A preset's settings as the parameters of a pyannote component."""

import os
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any
from warnings import warn

from pyannote.pipeline import Pipeline
from pyannote.pipeline.parameter import Uniform

from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.formats.outputs import OutputFolder
from eigenturn.model import load_model
from eigenturn.presets import load_diarizer, model_warnings
from eigenturn.pyannote.files import ConfigPath, resolved
from eigenturn.stages import has_setting, with_settings
from eigenturn.tuning import tuned_preset

TUNABLE = {
    "speaker_threshold": ("method.clustering.threshold", -4, 4),
    "speech_threshold": ("detector.threshold", -3, 2),
    "min_pause": ("detector.smoothing.min_pause", 0, 1.5),
    "switch_cost": ("method.resegmentation.turns.switch_cost", 10, 80),
    "kernel_width": ("method.kernel_width", 0.1, 1.5),
}
"""Each parameter's place in a diarizer, and its range."""


class TunablePreset(Pipeline):
    def load_preset(
        self,
        names: Iterable[str],
        config: ConfigPath,
        model: ConfigPath | None,
        embedding: ConfigPath | None = None,
        budget: float | None = None,
        detector: str | None = None,
    ) -> None:
        """Of the named parameters, it gets those that the preset has, at the preset's values."""
        weights, neural = (None if path is None else resolved(path) for path in (model, embedding))
        preset = resolved(config)
        self.diarizer = load_diarizer(preset, weights, neural, budget, detector)
        self.trained = load_model(weights)
        for warning in model_warnings(preset, weights, detector):
            warn(warning, stacklevel=3)
        self._sources = preset, weights, neural, detector
        self._budget = {} if budget is None else {"method.budget": budget, "method.least_budget": 0}
        self.paths = {
            name: TUNABLE[name][0] for name in names if has_setting(self.diarizer, TUNABLE[name][0])
        }
        for name in self.paths:
            setattr(self, name, Uniform(*TUNABLE[name][1:]))
        self.instantiate(self.default_parameters())

    def default_parameters(self) -> dict[str, Any]:
        return {name: float(attrgetter(path)(self.diarizer)) for name, path in self.paths.items()}

    def tuned_diarizer(self) -> Diarizer:
        return with_settings(self.diarizer, self._settings())

    def write_preset(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Save the preset with the parameters as they are now. Whatever takes a `config` takes the file."""
        text = tuned_preset(self._settings() | self._budget, *self._sources)
        OutputFolder(Path(path).parent, overwrite).write(Path(Path(path).name), text.encode())

    def _settings(self) -> dict[str, Any]:
        return {path: getattr(self, name) for name, path in self.paths.items()}
