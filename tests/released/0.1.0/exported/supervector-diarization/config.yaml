pipeline:
  name: eigenturn.pyannote.SupervectorDiarization
  params:
    config: default
    model: $model/model.safetensors
