# Neural segmentation, with our embedding and spectral clustering.
pipeline:
  name: eigenturn.pyannote.SpeakerDiarization
  params:
    segmentation: pyannote/segmentation-3.0
