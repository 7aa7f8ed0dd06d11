"""The files of a ready pipeline folder, from one of our configs and, optionally, the user's own pipeline."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from huggingface_hub import snapshot_download

from eigenturn.errors import EigenturnError, blaming
from eigenturn.model import FILE_NAME, load_model, model_file
from eigenturn.presets import HPARAMS, config_file, load_diarizer, preset_names
from eigenturn.pyannote.checkpoints import checkpoint_bytes
from eigenturn.pyannote.embedding import SupervectorEmbedding

CONFIG, CHECKPOINT, PRESET = "config.yaml", "pytorch_model.bin", "preset.yaml"
MODELS = ("segmentation", "embedding", "plda")  # the stock pipeline's arguments that name files
CHECKPOINT_ENDINGS = (".bin", ".ckpt", ".pt")
Config = dict[str, Any]
Files = dict[Path, bytes]


def pipeline_files(
    component: str, start: str | None, segmentation: str | None, model: Path | None, preset: str | None
) -> Files:
    """`component` names a file of hparams/pyannote. `start` is the user's pipeline, in any of its forms."""
    config = _read(HPARAMS / "pyannote" / f"{component.replace('-', '_')}.yaml")
    params, files = config["pipeline"]["params"], {}
    if start is not None:
        files = _adopt(config, _config_of(start))
    if segmentation is not None:
        if "segmentation" not in params:
            raise EigenturnError(f"{component} uses no segmentation model")
        params["segmentation"] = segmentation
        if Path(segmentation).exists():
            files |= _copy_checkpoint(params, "segmentation", Path(segmentation))
    if preset is not None:
        if "config" not in params:
            raise EigenturnError(f"{component} uses no preset")
        load_diarizer(preset, model)
        params["config"] = preset
        if preset not in preset_names():
            files[Path(PRESET)], params["config"] = config_file(preset).read_bytes(), f"$model/{PRESET}"
    if "plda" in params:
        files |= _stock_parts(SupervectorEmbedding(model))
    elif model is not None:
        load_model(model)
        files[Path(FILE_NAME)], params["model"] = model_file(model).read_bytes(), f"$model/{FILE_NAME}"
    return files | {Path(CONFIG): _yaml(config)}


def _config_of(start: str) -> Path:
    """As `Pipeline.from_pretrained` finds it: a file, in a folder, or on the hub."""
    path = Path(start)
    if not path.exists():
        name, _, revision = start.partition("@")
        with blaming(f"{start}: no such file or folder, and not to be had from the hub", Exception):
            path = Path(snapshot_download(name, revision=revision or None))
    return path / CONFIG if path.is_dir() else path


def _adopt(config: Config, path: Path) -> Files:
    """Take over whatever of the user's pipeline ours does not replace, with the files that it names."""
    theirs = _read(path)
    params, own = config["pipeline"]["params"], theirs["pipeline"].get("params") or {}
    config |= {name: theirs[name] for name in ("preprocessors", "device") if name in theirs}
    params |= {name: own[name] for name in ("legacy", "der_variant") if name in own}
    if "fallback" in params:
        params["fallback"] = "$model/fallback"
        files = _with_models(own, path.parent)
        files[Path(CONFIG)] = _yaml(theirs)
        return {"fallback" / name: content for name, content in files.items()}
    if "segmentation" not in params:
        return {}
    keeps_embedding = "embedding" in params and "plda" not in params
    parts = ("segmentation", "embedding") if keeps_embedding else ("segmentation",)
    if missing := [part for part in parts if part not in own]:
        raise EigenturnError(f"{path}: its pipeline names no {missing[0]} model to keep")
    kept = {name: value for name, value in own.items() if name.startswith(parts)}
    files = _with_models(kept, path.parent)
    params |= kept
    for section in ("params", "freeze"):
        if "segmentation" in (theirs.get(section) or {}):
            config.setdefault(section, {})["segmentation"] = theirs[section]["segmentation"]
    return files


def _with_models(params: Config, folder: Path) -> Files:
    """The files that `params` names, and relative paths in it mended to work from anywhere."""
    files = _named_files(params, folder)
    for name in params.keys() & MODELS:
        holder, key = (params[name], "checkpoint") if isinstance(params[name], dict) else (params, name)
        if not isinstance(holder.get(key), str) or Path(holder[key]).is_absolute():
            continue
        # pyannote reads them from the working directory, which for many programs is the config's.
        path = next((base / holder[key] for base in (Path(), folder) if (base / holder[key]).exists()), None)
        if path is None:
            continue
        if holder is params and (path.suffix in CHECKPOINT_ENDINGS or (path / CHECKPOINT).is_file()):
            files |= _copy_checkpoint(params, name, path)
        else:  # such as an ONNX file, which pyannote cannot load from `$model/`
            holder[key] = str(path.absolute())
    return files


def _copy_checkpoint(params: Config, name: str, path: Path) -> Files:
    params[name] = f"$model/{name}"
    with blaming(path):
        return {Path(name, CHECKPOINT): (path / CHECKPOINT if path.is_dir() else path).read_bytes()}


def _named_files(params: Any, folder: Path) -> Files:
    if isinstance(params, dict):
        return {name: x for value in params.values() for name, x in _named_files(value, folder).items()}
    if not (isinstance(params, str) and params.startswith("$model/")):
        return {}
    part = Path(params.removeprefix("$model/"))
    if ".." in part.parts or part.is_absolute():
        raise EigenturnError(f"{folder}: {params} lies outside the pipeline's folder")
    with blaming(folder / part):
        found = [p for p in (folder / part).rglob("*") if p.is_file()] or [folder / part]
        return {path.relative_to(folder): path.read_bytes() for path in found}


def _stock_parts(embedding: SupervectorEmbedding) -> Files:
    """Our checkpoint, and a PLDA that changes nothing, because the stock pipeline insists on one."""
    zeros, identity = np.zeros(embedding.dimension), np.eye(embedding.dimension)
    return {
        Path("embedding", CHECKPOINT): checkpoint_bytes(embedding),
        Path("plda/xvec_transform.npz"): _npz(mean1=zeros, mean2=zeros, lda=identity),
        Path("plda/plda.npz"): _npz(mu=zeros, tr=identity, psi=zeros + 1),
    }


def _npz(**arrays: Any) -> bytes:
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()


def _yaml(config: Config) -> bytes:
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode()


def _read(path: Path) -> Config:
    with blaming(path, yaml.YAMLError):
        config = yaml.safe_load(path.read_bytes())
    if not (isinstance(config, dict) and isinstance(config.get("pipeline"), dict)):
        raise EigenturnError(f"{path}: not a pyannote pipeline's config; it has no `pipeline` entry")
    return config
