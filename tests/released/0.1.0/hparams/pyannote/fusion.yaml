# Supervectors beside a neural embedding.
pipeline:
  name: eigenturn.pyannote.SpeakerDiarization
  params:
    segmentation: pyannote/segmentation-3.0
    embedding: pyannote/wespeaker-voxceleb-resnet34-LM
    embedding_exclude_overlap: true
    fuse: true
