"""`eigenturn score`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.cli.terminal import complain, emit_json, figure, print_table
from eigenturn.errors import EigenturnError
from eigenturn.evaluation import scoring
from eigenturn.formats.annotations import (
    UEM,
    Annotation,
    Annotations,
    names_agree,
    read_references,
    scored_regions,
)


def score(
    reference: Annotated[Path, typer.Argument(help="The truth: an RTTM file, or a folder of them.")],
    hypothesis: Annotated[Path, typer.Argument(help="The results, likewise.")],
    collar: Annotated[
        float, typer.Option(help="Seconds left unscored on each side of a reference boundary.")
    ] = 0.25,
    overlap: Annotated[bool, typer.Option("--overlap", help="Score overlapping speech too.")] = False,
    uem: Annotated[
        Path | None, typer.Option(help="A UEM file, or a folder of them: score only these parts.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")] = False,
) -> None:
    """Compare results with references: DER and its parts, SER and cluster purity, in percent."""
    if not 0 <= collar < math.inf:
        raise EigenturnError(f"--collar is {collar}; it must be seconds, 0 or more")
    truths = read_references(reference)
    maps = Annotations(uem, dict.fromkeys(truths), UEM) if uem else None
    regions = {id: scored_regions(truth, maps.require(id) if maps else None) for id, truth in truths.items()}
    guesses = _results(truths, reference, hypothesis)
    for annotation in (*truths.values(), *guesses.values()):
        annotation.check_speakers(scoring.MAX_SCORED_SPEAKERS)
    errors = {
        id: scoring.score(
            truth.turns, guesses[id].turns if id in guesses else [], collar, overlap, regions[id]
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


def _results(truths: dict[str, Annotation], reference: Path, hypothesis: Path) -> dict[str, Annotation]:
    """Each reference's result, if it has one. Whatever does not pair up by name is said."""
    results = Annotations(hypothesis, dict.fromkeys(truths))
    guesses = {id: found for id in truths if (found := results.find(id))}
    if not guesses and len(truths) == 1 and results.lone:
        guesses = dict.fromkeys(truths, results.lone)
    elif not guesses:
        raise EigenturnError(f"{hypothesis}: has none of the recordings in {reference}")
    elif unused := results.unused():
        _complain_of_first([f"{cause}; it is not scored" for cause in unused])
    _complain_of_first(
        [
            f"{guess.file}: names {guess.name}, but is scored against {truths[id].name} in {truths[id].file}"
            for id, guess in guesses.items()
            if not names_agree(guess, truths[id])
        ]
    )
    for id in sorted(truths.keys() - guesses.keys()):
        complain(f"{hypothesis}: no result for {id}; its speech counts as missed")
    return guesses


def _complain_of_first(messages: list[str]) -> None:
    if messages:
        complain(messages[0] + (f" ({len(messages) - 1} more like it)" if len(messages) > 1 else ""))
