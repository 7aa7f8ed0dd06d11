#!/usr/bin/env python3
"""Run the experiments of both publications, and write results.md with its plots.

python recipes/papers/papers.py hparams/recipes/papers.yaml --data_folder TALKS --calls_folder CALLS \\
    --output_folder RESULTS
"""

from itertools import chain
from pathlib import Path

import speechbrain as sb
import spingarn
import toledo_ronen
from conversations import Noises, cut_conversations
from speechbrain.utils.logger import get_logger

from eigenturn.data.datasets import referenced_items
from eigenturn.errors import EigenturnError
from eigenturn.runtime import one_thread
from eigenturn.speechbrain.recipe import Recipe, run

KEYS = [
    *("data_folder", "calls_folder", "noise_folder", "output_folder", "model_file", "seed"),
    *("prefixes", "casts", "snrs", "usual_snr", "transient_snr"),
]


def main() -> None:
    recipe = Recipe.from_command_line(KEYS)
    hparams = recipe.hparams
    sb.create_experiment_directory(**recipe.experiment())
    talks, calls = (referenced_items(Path(str(hparams[key])), recipe.output) for key in KEYS[:2])
    calls = [item for item in calls if len({turn.speaker for turn in item.reference or []}) == 2]
    conversations = cut_conversations(talks, hparams["casts"], hparams["seed"])
    if not calls or not conversations:
        raise EigenturnError(
            f"{hparams['data_folder' if calls else 'calls_folder']}: has no recording of two speakers"
        )
    noises = Noises(hparams["noise_folder"], conversations, hparams["seed"])

    sections = chain(toledo_ronen.sections(calls, hparams), spingarn.sections(conversations, noises, hparams))
    with (recipe.output / "results.md").open("w", encoding="utf-8") as page, one_thread():
        page.write(
            f"In percent, with 95% intervals over {len(calls)} calls or {len(conversations)} conversations.\n"
        )
        for title, table, figure in sections:
            get_logger(__name__).info(f"{title}\n{table}")
            page.write(f"\n## {title}\n\n{table}")
            if figure:
                name = "_".join(title.lower().replace(",", "").split()) + ".png"
                figure.savefig(recipe.output / name)
                page.write(f"\n![{title}]({name})\n")


if __name__ == "__main__":
    run(main)
