# Our default preset, with a confidence. Add a fallback, and the recordings that the gate rejects go there.
pipeline:
  name: eigenturn.pyannote.ConfidenceGate
  params:
    config: default  # the preset that judges
    # Each is a preset such as hybrid, a hub name, a folder, $model/subfolder, or a whole config nested here.
    pipeline: null  # the preset
    fallback: null
    max_expected_error: 0.1  # of wrong speakers, and of missed speech
