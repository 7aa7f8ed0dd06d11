"""Giving a result's speakers the names of their hints and channels."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, count

from eigenturn.result import Diarization, talk_time
from eigenturn.turns import speaker_name


def named(result: Diarization, hinted: Mapping[str, str], channel_names: Mapping[int, str]) -> Diarization:
    """`hinted` has new names by old label. The rest go by their channel's name, or are numbered afresh.

    Of several on one channel, whoever talks most has its name, and the others have it with _2, _3...
    """
    if not hinted and not channel_names:
        return result
    names, seconds = dict(hinted), talk_time(result.turns)
    for channel, name in channel_names.items():
        present = [speaker for speaker, own in result.channels.speakers.items() if own == channel]
        present.sort(key=lambda speaker: -seconds[speaker])
        choices = chain([name], (f"{name}_{rank}" for rank in count(2)))
        for rank, speaker in enumerate(present):
            if speaker not in names:
                names[speaker] = _first_free(choices, names)
            elif rank == 0:
                next(choices)
    numbered = map(speaker_name, count())
    for speaker in result.speakers:
        if speaker not in names:
            names[speaker] = _first_free(numbered, names)
    unused = [
        name for number, name in channel_names.items() if number not in result.channels.speakers.values()
    ]
    if unused and result.turns:
        warning = f"found nobody on the channel of {', '.join(unused)}"
        result = replace(result, warnings=(*result.warnings, warning))
    return result.renamed(names)


def _first_free(choices: Iterator[str], names: Mapping[str, str]) -> str:
    return next(choice for choice in choices if choice not in names.values())
