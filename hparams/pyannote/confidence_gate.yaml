# Our default preset, with a confidence. Add a fallback, and the doubtful recordings go there.
pipeline:
  name: eigenturn.pyannote.ConfidenceGate
  params:
    pipeline:
      pipeline:
        name: eigenturn.pyannote.SupervectorDiarization
    fallback: null  # a hub name, a folder, $model/subfolder, or a config like the one above
    max_expected_error: 0.1
