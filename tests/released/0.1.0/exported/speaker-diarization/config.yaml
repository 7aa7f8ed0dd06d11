pipeline:
  name: eigenturn.pyannote.SpeakerDiarization
  params:
    segmentation: $model/segmentation
    model: $model/model.safetensors
