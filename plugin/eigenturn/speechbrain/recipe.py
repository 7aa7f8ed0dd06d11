"""Starting a recipe: its command line, its YAML, and the mistakes in either."""

import difflib
import inspect
import re
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import speechbrain as sb
from hyperpyyaml import load_hyperpyyaml, resolve_references

from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.files import write_atomically
from eigenturn.formats.text import read_text
from eigenturn.runtime import switch_off_telemetry

TOP_KEY = re.compile(r"^(\w+)\s*:", re.MULTILINE)


@dataclass(frozen=True)
class Recipe:
    hparams: dict[str, Any]
    run_opts: Any
    file: Path
    overrides: str

    @classmethod
    def from_command_line(cls, keys: Collection[str]) -> Self:
        """`keys` are those that the script reads. Any other must be referred to, or be a run option."""
        name, run_opts, overrides = sb.parse_arguments(sys.argv[1:])
        file = Path(name)
        text = read_text(file)
        _check_keys(file, text, overrides, {*keys, *run_opts.as_dict()}, keys)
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
            named = re.findall(r"""['"<]([^'" <>]+)['">]""", cause) or re.findall(r"\w+(?:\.\w+)+", cause)
            raise EigenturnError(f"{_place(file, text, *named[-1:])}: {cause}") from error
        return cls(hparams, run_opts, file, overrides)

    @property
    def output(self) -> Path:
        return Path(str(self.hparams["output_folder"]))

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
        return EigenturnError(f"{_place(self.file, read_text(self.file), key)}: {key}: {cause}")

    def settings(self) -> dict[str, str]:
        """Each top-level key with its YAML, after overrides and references."""
        parts = TOP_KEY.split(resolve_references(read_text(self.file), self.overrides).getvalue())
        return {
            key: " ".join(re.sub(r"#.*", "", x).split())
            for key, x in zip(parts[1::2], parts[2::2], strict=True)
        }


def run(main: Callable[[], None]) -> None:
    """Run a recipe's `main`, with bad input reported in one line."""
    switch_off_telemetry()
    try:
        with blaming("the recipe"):
            main()
    except EigenturnError as error:
        sys.exit(str(error))


def _check_keys(file: Path, text: str, overrides: str, known: set[str], needed: Collection[str]) -> None:
    present = TOP_KEY.findall(text)
    for key in present:
        if key not in known and not re.search(rf"<{key}[>.\[]", text):
            wanted = {*known, *re.findall(r"<(\w+)", text)} - set(present)
            raise EigenturnError(f"{_place(file, text, key)}: nothing reads `{key}`{_hint(key, wanted)}")
        if present.count(key) > 1:
            raise EigenturnError(f"{_place(file, text, key)}: `{key}` is set again further down")
    for key in TOP_KEY.findall(overrides):
        if key not in present:
            raise EigenturnError(f"--{key}: {file} has no such key{_hint(key, present)}")
    if missing := [key for key in needed if key not in present]:
        raise EigenturnError(f"{file}: needs `{missing[0]}`")


def _hint(key: str, choices: Collection[str]) -> str:
    return "".join(f"; did you mean `{close}`?" for close in difflib.get_close_matches(key, choices, 1))


def _place(file: Path, text: str, word: str | None = None) -> str:
    """The line on which `word` is a key or, failing that, first stands."""
    patterns = [] if word is None else [rf"^[ \t]*{re.escape(word)}\s*:", re.escape(word)]
    match = next(filter(None, (re.search(pattern, text, re.MULTILINE) for pattern in patterns)), None)
    return f"{file}, line {text.count(chr(10), 0, match.start()) + 1}" if match else str(file)
