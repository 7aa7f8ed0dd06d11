# Our default preset, with a confidence. Add a fallback, and the recordings that the gate rejects go there.
pipeline:
  name: eigenturn.pyannote.ConfidenceGate
  params:
    # Each is a hub name, a folder, $model/subfolder, or a whole config nested here.
    pipeline: null  # our default preset
    fallback: null
    max_expected_error: 0.1
