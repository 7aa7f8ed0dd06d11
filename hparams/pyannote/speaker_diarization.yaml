# Speech and overlap from a neural segmentation, and the speakers from our preset.
pipeline:
  name: eigenturn.pyannote.SpeakerDiarization
  params:
    segmentation: pyannote/segmentation-3.0
    config: default
