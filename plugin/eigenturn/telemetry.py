"""What our own commands and recipes do, and the library never does, to the frameworks' usage reports."""

import os


def switch_off_telemetry() -> None:
    """Call before importing pyannote.audio or onnxruntime."""
    os.environ.update(
        PYANNOTE_METRICS_ENABLED="false", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1"
    )
