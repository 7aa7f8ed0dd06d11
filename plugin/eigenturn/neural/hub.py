"""Models on the Hugging Face hub."""

import logging
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from eigenturn.errors import EigenturnError, blaming

SCHEME = "hf://"
PATIENCE = 20  # seconds
ADDRESS = re.compile(
    SCHEME + r"(?P<repository>[^/@]+/[^/@]+)(@(?P<revision>refs/pr/\d+|[^/@]+))?(/(?P<file>[^@]*))?"
)


def download(source: str) -> Path:
    """A whole repository or one file of it. The hub is asked only for what its cache lacks."""
    address = ADDRESS.fullmatch(source)
    if address is None:
        raise EigenturnError(
            f"{source}: a model on the hub is named hf://owner/name, then @revision and /file if wanted"
        )
    try:
        from huggingface_hub import constants, errors, get_session, hf_hub_download, snapshot_download
    except ModuleNotFoundError as error:
        raise EigenturnError("a model from the hub needs an extra; install eigenturn[onnx]") from error

    repository, revision, file = address.group("repository", "revision", "file")
    fetch = partial(hf_hub_download, repository, file) if file else partial(snapshot_download, repository)
    name = f"{repository}/{file}" if file else repository
    with blaming(name, Exception):
        with suppress(errors.LocalEntryNotFoundError):
            return Path(fetch(revision=revision, local_files_only=True))
        try:
            # A download would retry for half a minute, with two lines each time.
            get_session().head(constants.ENDPOINT, timeout=PATIENCE)
        except Exception as error:
            raise EigenturnError(
                f"{name}: the Hugging Face hub cannot be reached; connect once, or name a local model"
            ) from error
        logging.getLogger(__name__).warning(
            "eigenturn: downloading %s from the Hugging Face hub, once, to %s", name, constants.HF_HUB_CACHE
        )
        try:
            return Path(fetch(revision=revision))
        except errors.LocalEntryNotFoundError as error:
            raise EigenturnError(
                f"{name}: the hub does not give it; check it, or name a local model"
            ) from error
