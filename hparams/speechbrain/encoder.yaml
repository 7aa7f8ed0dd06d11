# What SupervectorEncoder is made of.

model_file: !PLACEHOLDER  # set by from_hparams
config: default  # the preset of diarize_file
threshold: 0.57  # the cosine above which verify_files says "one speaker"

modules:
    embedding_model: !new:eigenturn.speechbrain.SupervectorEmbedding
        model: !ref <model_file>
