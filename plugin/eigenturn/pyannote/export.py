"""The files of a ready pipeline folder, from one of our configs and, optionally, the user's own pipeline."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from eigenturn.errors import EigenturnError, blaming
from eigenturn.model import FILE_NAME, load_model, model_file
from eigenturn.presets import HPARAMS
from eigenturn.pyannote.checkpoints import checkpoint_bytes
from eigenturn.pyannote.embedding import SupervectorEmbedding

CONFIG, CHECKPOINT = "config.yaml", "pytorch_model.bin"
Config = dict[str, Any]
Files = dict[Path, bytes]


def pipeline_files(component: str, start: Path | None, segmentation: str | None, model: Path | None) -> Files:
    """`component` names a file of hparams/pyannote. `start` is the user's pipeline folder, or its config."""
    config = _read(HPARAMS / "pyannote" / f"{component.replace('-', '_')}.yaml")
    params, files = config["pipeline"]["params"], {}
    if start is not None:
        path = start / CONFIG if start.is_dir() else start
        files = _adopt(config, _read(path), path)
    if segmentation is not None:
        files |= _with_segmentation(params, segmentation, component)
    if "plda" in params:
        files |= _stock_parts(model)
    elif model is not None:
        load_model(model)
        files[Path(FILE_NAME)], params["model"] = model_file(model).read_bytes(), f"$model/{FILE_NAME}"
    return files | {Path(CONFIG): yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode()}


def _with_segmentation(params: Config, segmentation: str, component: str) -> Files:
    """A checkpoint is copied into the folder; a hub name is only named."""
    if "segmentation" not in params:
        raise EigenturnError(f"{component} uses no segmentation model")
    path = Path(segmentation)
    params["segmentation"] = "$model/segmentation" if path.exists() else segmentation
    if not path.exists():
        return {}
    with blaming(path):
        return {Path("segmentation", CHECKPOINT): (path / CHECKPOINT if path.is_dir() else path).read_bytes()}


def _adopt(config: Config, theirs: Config, path: Path) -> Files:
    """Take over whatever of the user's pipeline ours does not replace, with the files that it names."""
    params, own = config["pipeline"]["params"], theirs["pipeline"].get("params") or {}
    if "preprocessors" in theirs:
        config["preprocessors"] = theirs["preprocessors"]
    if "fallback" in params:
        params["fallback"] = "$model/fallback"
        files = _named_files(own, path.parent) | {Path(CONFIG): path.read_bytes()}
        return {"fallback" / name: content for name, content in files.items()}
    if "segmentation" not in params:
        return {}
    keeps_embedding = "embedding" in params and "plda" not in params
    parts = ("segmentation", "embedding") if keeps_embedding else ("segmentation",)
    if missing := [part for part in parts if part not in own]:
        raise EigenturnError(f"{path}: its pipeline names no {missing[0]} model to keep")
    kept = {name: value for name, value in own.items() if name.startswith((*parts, "legacy", "der_variant"))}
    params.update(kept)
    if "segmentation" in (tuned := theirs.get("params") or {}):
        config.setdefault("params", {})["segmentation"] = tuned["segmentation"]
    return _named_files(kept, path.parent)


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


def _stock_parts(model: Path | None) -> Files:
    """Our checkpoint, and a PLDA that changes nothing, because the stock pipeline insists on one."""
    embedding = SupervectorEmbedding(model)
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


def _read(path: Path) -> Config:
    with blaming(path, yaml.YAMLError):
        config = yaml.safe_load(path.read_bytes())
    if not (isinstance(config, dict) and isinstance(config.get("pipeline"), dict)):
        raise EigenturnError(f"{path}: not a pyannote pipeline's config; it has no `pipeline` entry")
    return config
