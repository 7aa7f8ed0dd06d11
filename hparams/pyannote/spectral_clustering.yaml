# Our spectral clustering on a neural embedding. Without `embedding`, it clusters ours.
pipeline:
  name: eigenturn.pyannote.SpeakerDiarization
  params:
    segmentation: pyannote/segmentation-3.0
    embedding: pyannote/wespeaker-voxceleb-resnet34-LM
    clustering: SpectralClustering
