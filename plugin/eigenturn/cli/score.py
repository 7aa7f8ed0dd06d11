"""`eigenturn score`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.cli.terminal import complain, emit_json, figure, print_table
from eigenturn.errors import EigenturnError
from eigenturn.evaluation import scoring
from eigenturn.formats import uem
from eigenturn.formats.collection import read_collection
from eigenturn.turns import Region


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
    truths, guesses = read_collection(reference), read_collection(hypothesis)
    if len(truths) == len(guesses) == 1 and not hypothesis.is_dir():
        guesses = dict(zip(truths, guesses.values(), strict=True))
    if not truths.keys() & guesses.keys():
        raise EigenturnError(f"{hypothesis}: has none of the recordings in {reference}")
    for name in sorted(truths.keys() - guesses.keys()):
        complain(f"{hypothesis}: no result for {name}; its speech counts as missed")

    maps: dict[str, list[Region]] = {}
    for _, name, region in uem.entries(uem_file) if uem_file else []:
        maps.setdefault(name, []).append(region)
    if uem_file and (unmapped := [name for name in truths if Path(name).name not in maps]):
        raise EigenturnError(f"{uem_file}: has no line for {unmapped[0]}")
    errors = {
        name: scoring.score(turns, guesses.get(name, []), collar, overlap, maps.get(Path(name).name))
        for name, turns in truths.items()
    }
    rates = {name: one.rates() for name, one in errors.items()}
    total = sum(errors.values(), scoring.DerComponents()).rates()
    if as_json:
        emit_json({"recordings": rates, "total": total})
    else:
        rows = [(name, *map(figure, one.values())) for name, one in [*rates.items(), ("TOTAL", total)]]
        print_table(("recording", *total), rows)
