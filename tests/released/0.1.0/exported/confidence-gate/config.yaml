pipeline:
  name: eigenturn.pyannote.ConfidenceGate
  params:
    pipeline: null
    fallback: null
    max_expected_error: 0.1
    model: $model/model.safetensors
