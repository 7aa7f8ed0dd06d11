"""From the labels of a recording's speech frames to its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from eigenturn.activity import NOBODY, Activity
from eigenturn.clustering.constraints import name_of_cluster
from eigenturn.confidence.purity import Purity
from eigenturn.diarizers.method import Labelling
from eigenturn.diarizers.naming import named
from eigenturn.diarizers.overlap import OverlapHandling
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Ints
from eigenturn.result import ChannelUse, Diarization
from eigenturn.speech.overlap import Overlap
from eigenturn.turns import FrameClock, Seconds, exclusive


@dataclass(frozen=True)
class LabelledFrames:
    """The turns come from `activity`, and the figures about them from `labelling`.

    `exclusive` has the first speaker of each frame, where that is known and some frames have a second.
    """

    activity: Activity
    labelling: Labelling
    clock: FrameClock
    duration: Seconds
    channel_of_speaker: Ints | None = None  # where the channels were diarized apart
    hint_of_speaker: tuple[int, ...] = ()
    exclusive: Activity | None = None
    purity: Purity | None = None

    @classmethod
    def of(
        cls, spectrogram: Spectrogram, overlap: Overlap, labelling: Labelling, handling: OverlapHandling
    ) -> Self:
        """`labelling` is of the speech that is `alone`."""
        activity, exclusive = handling.activities(spectrogram, overlap, labelling)
        return cls(
            activity,
            labelling,
            spectrogram.clock,
            spectrogram.duration,
            hint_of_speaker=hints_by_speaker(spectrogram, overlap.alone, labelling),
            exclusive=exclusive if len(exclusive.frames) < len(activity.frames) else None,
            purity=handling.purity(activity, overlap.probability, spectrogram.clock),
        )

    def result(
        self,
        uri: str,
        channels: ChannelUse | None = None,
        hint_names: Sequence[str] = (),
        channel_names: Mapping[int, str] | None = None,
    ) -> Diarization:
        labelling = self.labelling
        names: dict[int, str] = {}
        with_purities = self.purity or tuple
        turns = with_purities(self.clock.turns(self.activity, self.duration, names=names))
        if self.exclusive is None:
            exclusive_turns = tuple(exclusive(turns))
        else:
            exclusive_turns = self.clock.turns(self.exclusive, self.duration, names=names)
        channels = channels or ChannelUse()
        if self.channel_of_speaker is not None:
            speakers = {names[label]: int(self.channel_of_speaker[label]) for label in names}
            channels = replace(channels, mode="separate", speakers=speakers)
        elif channels.mode == "single":
            channels = replace(channels, speakers=dict.fromkeys(names.values(), channels.used[0]))
        embeddings = labelling.speaker_embeddings
        result = Diarization(
            uri,
            self.duration,
            turns,
            labelling.confidence(),
            warnings=labelling.warnings,
            neural_seconds=labelling.neural_seconds,
            channels=channels,
            speaker_embeddings={} if embeddings is None else {names[k]: embeddings[k] for k in names},
            projection=labelling.scatter.projection(labelling.labels, names) if labelling.scatter else None,
            exclusive_turns=turns if exclusive_turns == turns else with_purities(exclusive_turns),
            with_purities=with_purities,
        )
        hints = enumerate(self.hint_of_speaker)
        hinted = {names[k]: hint_names[hint] for k, hint in hints if hint != NOBODY and k in names}
        return named(result, hinted, channel_names or {})


def hints_by_speaker(spectrogram: Spectrogram, speech: Bools, labelling: Labelling) -> tuple[int, ...]:
    """The number of each one's name, or NOBODY. It is empty if there are no hints."""
    if spectrogram.hints is None:
        return ()
    return tuple(name_of_cluster(labelling.labels, spectrogram.hints[speech]).tolist())
