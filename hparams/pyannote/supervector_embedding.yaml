# The stock pipeline with our embedding. `eigenturn export-pyannote supervector-embedding` writes the
# two subfolders that it names. The stock pipeline loads a PLDA whatever its clustering.
pipeline:
  name: pyannote.audio.pipelines.SpeakerDiarization
  params:
    segmentation: pyannote/segmentation-3.0
    segmentation_batch_size: 32
    embedding: $model/embedding
    embedding_batch_size: 32
    embedding_exclude_overlap: true
    plda: $model/plda
    clustering: AgglomerativeClustering
params:
  segmentation:
    min_duration_off: 0.0
  clustering:
    method: average
    min_cluster_size: 10
    threshold: 0.37  # a cosine distance; the error rises steeply below 0.33, and slowly above
