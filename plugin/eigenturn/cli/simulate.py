"""`eigenturn simulate`."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from eigenturn.audio import read_samples
from eigenturn.audio.wav import encode_wav
from eigenturn.cli import options
from eigenturn.cli.terminal import complain
from eigenturn.errors import EigenturnError, blaming
from eigenturn.features import NARROW_RATE
from eigenturn.formats import rttm
from eigenturn.formats.outputs import OutputFolder


def simulate(
    voices: Annotated[
        Path, typer.Argument(help="Clean speech: a subfolder or a file for each speaker, or a speakers.tsv.")
    ],
    output_dir: Annotated[Path, typer.Option("--output-dir", "-o", help="Where the WAV and RTTM files go.")],
    conversations: Annotated[int, typer.Option(min=1, help="How many to make.")] = 1,
    num_speakers: Annotated[int, typer.Option(min=1, help="Speakers in each.")] = 2,
    duration: Annotated[float, typer.Option(min=2, max=36000, help="Seconds, if the voices last.")] = 60,
    turn: Annotated[float, typer.Option(min=0.3, max=3600, help="The median turn, in seconds.")] = 3,
    snr: Annotated[float, typer.Option(min=-20, max=120, help="Speech over noise, in dB.")] = 35,
    noise: Annotated[
        Path | None,
        typer.Option(help="A folder of noises, and of responses in rooms/, in place of synthetic ones."),
    ] = None,
    room: Annotated[bool, typer.Option("--room", help="Seat the speakers in a room that echoes.")] = False,
    telephone: Annotated[
        bool, typer.Option("--telephone", help="Keep the telephone band, at 8 kHz.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="The same seed makes the same conversations.")] = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Make conversations with exact references from recordings of single speakers."""
    # Imported here so that the other commands start sooner.
    from eigenturn.data import simulation
    from eigenturn.data.acoustics import Sounds
    from eigenturn.data.speakers import find_speakers
    from eigenturn.data.talkers import Scene
    from eigenturn.data.voices import RATE, Voice

    files = find_speakers(voices, leave_out=output_dir)
    if len(files) < num_speakers:
        raise EigenturnError(f"{voices}: holds {len(files)} speaker(s), and {num_speakers} are needed")
    with blaming(voices):
        sizes = np.array([1.0 + sum(take.path.stat().st_size for take in own) for own in files.values()])

    @lru_cache(maxsize=64)
    def voice(name: str) -> Voice:
        loaded = Voice.read(name, files[name])
        if not len(loaded.phrases):
            raise EigenturnError(f"{files[name][0].path}: speaker {name} has no speech")
        return loaded.one_sitting()

    sounds = Sounds.background(noise, np.random.default_rng(seed))
    timing, scene = simulation.Timing(turn=turn), Scene(room, telephone, noise_snr=snr)
    folder, rate = OutputFolder(output_dir, overwrite), NARROW_RATE if telephone else RATE
    for index in range(conversations):
        rng, name = np.random.default_rng([seed, index]), f"conversation{index:03d}"
        # Speakers with more audio are picked more often, since none of it is used twice.
        picked = rng.choice(list(files), num_speakers, replace=False, p=sizes / sizes.sum())
        talk = simulation.simulate([voice(str(who)) for who in picked], duration, timing, scene, sounds, rng)
        folder.check(Path(f"{name}.rttm"))
        folder.write(Path(f"{name}.wav"), encode_wav(read_samples(talk.samples, rate, RATE), rate))
        folder.write(Path(f"{name}.rttm"), rttm.render(name, talk.turns).encode())
        seconds, present = len(talk.samples) / RATE, len({turn.speaker for turn in talk.turns})
        if seconds < duration - 1:
            complain(f"{name}: the voices ran out after {seconds:.0f} s")
        if present < num_speakers:
            complain(f"{name}: there was time for {present} speaker(s) only")
