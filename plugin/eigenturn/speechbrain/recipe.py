"""Starting a recipe: its command line, its YAML, and the mistakes in either."""

import difflib
import inspect
import re
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import speechbrain as sb
import yaml
from hyperpyyaml import load_hyperpyyaml, resolve_references

from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.files import write_atomically
from eigenturn.formats.hparams import Outline
from eigenturn.formats.text import read_text
from eigenturn.runtime import switch_off_telemetry


@dataclass(frozen=True)
class Recipe:
    hparams: dict[str, Any]
    run_opts: Any
    file: Path
    overrides: str

    @classmethod
    def from_command_line(cls, keys: Collection[str], defaults: Mapping[str, Any] = {}) -> Self:
        """The script needs `keys`, and reads `defaults`. Others must be referred to, or be run options."""
        name, run_opts, overrides = sb.parse_arguments(sys.argv[1:])
        file = Path(name)
        text = read_text(file)
        with blaming(file, yaml.YAMLError):
            outline = Outline(text)
        _check_keys(file, outline, overrides, {*keys, *defaults, *run_opts.as_dict()}, keys)
        sb.utils.distributed.ddp_init_group(run_opts)
        try:
            hparams = load_hyperpyyaml(text, overrides)
            for stage in hparams.values():
                if isinstance(stage, partial):  # it would fail only when it is called
                    inspect.signature(stage.func).bind_partial(*stage.args, **stage.keywords)
        except EigenturnError:
            raise
        except Exception as error:
            cause = " ".join(str(error).split())
            raise EigenturnError(f"{_place(file, outline, _blamed_name(cause))}: {cause}") from error
        return cls({**defaults, **hparams}, run_opts, file, overrides)

    @property
    def output(self) -> Path:
        return Path(str(self.hparams["output_folder"]))

    @property
    def store(self) -> Path:
        return Path(str(self.hparams["save_folder"]))

    @property
    def has_default_store(self) -> bool:
        return self.store == self.output / "save" and "save_folder" not in Outline(self.overrides).entries()

    def experiment(self) -> dict[str, Any]:
        """The arguments of `create_experiment_directory`, which the script must call to be copied there."""
        if sb.utils.distributed.if_main_process():
            # SpeechBrain's own env.log runs pip, which takes as long as diarizing an hour.
            packages = sorted(path.stem for folder in sys.path for path in Path(folder).glob("*.dist-info"))
            write_atomically(self.output / "env.log", "\n".join([sys.version, *packages, ""]).encode())
        return {
            "experiment_directory": self.output,
            "hyperparams_to_save": self.file,
            "overrides": self.overrides,
            "save_env_desc": False,
        }

    def mistake(self, key: str, cause: str) -> EigenturnError:
        return EigenturnError(f"{_place(self.file, Outline(read_text(self.file)), key)}: {key}: {cause}")

    def settings(self) -> dict[str, str]:
        """Each top-level key with its YAML, after overrides and references."""
        return Outline(resolve_references(read_text(self.file), self.overrides).getvalue()).sources()


def run(main: Callable[[], None]) -> None:
    """Run a recipe's `main`, with bad input reported in one line."""
    switch_off_telemetry()
    try:
        with blaming("the recipe"):
            main()
    except EigenturnError as error:
        sys.exit(str(error))


def _check_keys(
    file: Path, outline: Outline, overrides: str, known: set[str], needed: Collection[str]
) -> None:
    keys = outline.keys_and_lines()
    present = [key for key, _ in keys]
    used = known | outline.referred_to()
    for key, line in keys:
        if key not in used:
            raise EigenturnError(
                f"{file}, line {line}: nothing reads `{key}`{_hint(key, used - set(present))}"
            )
        if present.count(key) > 1:
            raise EigenturnError(f"{file}, line {line}: `{key}` is set again further down")
    with blaming("the command line", yaml.YAMLError):
        overridden = Outline(overrides).keys_and_lines()
    for key, _ in overridden:
        if key not in present:
            raise EigenturnError(f"--{key}: {file} has no such key{_hint(key, present)}")
    if missing := [key for key in needed if key not in present]:
        raise EigenturnError(f"{file}: needs `{missing[0]}`")


def _hint(key: str, choices: Collection[str]) -> str:
    return "".join(f"; did you mean `{close}`?" for close in difflib.get_close_matches(key, choices, 1))


def _blamed_name(cause: str) -> str | None:
    """hyperpyyaml's errors have no line, but they quote a key or give a dotted name."""
    quoted = re.findall(r"""['"<]([^'" <>]+)['">]""", cause)
    names = quoted or re.findall(r"\w+(?:\.\w+)+", cause)
    return names[-1] if names else None


def _place(file: Path, outline: Outline, word: str | None) -> str:
    line = outline.line_of(word) if word else None
    return f"{file}, line {line}" if line else str(file)
