"""`eigenturn score`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.cli.terminal import complain, emit_json, figure, print_table
from eigenturn.errors import EigenturnError
from eigenturn.evaluation import scoring
from eigenturn.formats.annotations import UEM, Annotations, read_references


def score(
    reference: Annotated[Path, typer.Argument(help="The truth: an RTTM file, or a folder of them.")],
    hypothesis: Annotated[Path, typer.Argument(help="The results, likewise.")],
    collar: Annotated[
        float, typer.Option(help="Seconds left unscored on each side of a reference boundary.")
    ] = 0.25,
    overlap: Annotated[bool, typer.Option("--overlap", help="Score overlapping speech too.")] = False,
    uem_file: Annotated[
        Path | None, typer.Option("--uem", help="A UEM file: score only these parts of the recordings.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")] = False,
) -> None:
    """Compare results with references: DER and its parts, SER and cluster purity, in percent."""
    if not 0 <= collar < math.inf:
        raise EigenturnError(f"--collar is {collar}; it must be seconds, 0 or more")
    truths = read_references(reference)
    recordings = dict.fromkeys(truths)
    results = Annotations(hypothesis, recordings)
    guesses = {id: found for id in truths if (found := results.find(id))}
    if (
        not guesses
        and len(truths) == 1
        and hypothesis.is_file()
        and len(lone := read_references(hypothesis)) == 1
    ):
        guesses = dict(zip(truths, lone.values(), strict=True))
    if not guesses:
        raise EigenturnError(f"{hypothesis}: has none of the recordings in {reference}")
    for name in sorted(truths.keys() - guesses.keys()):
        complain(f"{hypothesis}: no result for {name}; its speech counts as missed")

    maps = Annotations(uem_file, recordings, UEM) if uem_file else None
    errors = {
        id: scoring.score(
            truth.turns,
            guesses[id].turns if id in guesses else [],
            collar,
            overlap,
            maps.require(id).regions if maps else None,
        )
        for id, truth in truths.items()
    }
    rates = {name: one.rates() for name, one in errors.items()}
    total = sum(errors.values(), scoring.DerComponents()).rates()
    if as_json:
        emit_json({"recordings": rates, "total": total})
    else:
        rows = [(name, *map(figure, one.values())) for name, one in [*rates.items(), ("TOTAL", total)]]
        print_table(("recording", *total), rows)
