# A whole preset as a pipeline. Load any of these files with pyannote.audio.Pipeline.from_pretrained.
pipeline:
  name: eigenturn.pyannote.SupervectorDiarization
  params:
    config: default
