# Supervectors, and a neural embedding where it may change the answer, as in the hybrid preset.
pipeline:
  name: eigenturn.pyannote.SpeakerDiarization
  params:
    segmentation: pyannote/segmentation-3.0
    embedding: pyannote/wespeaker-voxceleb-resnet34-LM
    fuse: true
    config: default
