# For eigenturn's SupervectorEncoder, and for SpeechBrain's own SpeakerRecognition.

model_file: null  # set by SupervectorEncoder.from_hparams
config: default  # the preset of diarize_file
threshold: 0.57  # the cosine above which verify_files says "one speaker"

embedding_model: !new:eigenturn.speechbrain.SupervectorEmbedding
    model: !ref <model_file>
modules:
    compute_features: !new:eigenturn.speechbrain.PassThrough
    mean_var_norm: !new:eigenturn.speechbrain.PassThrough
    embedding_model: !ref <embedding_model>
    mean_var_norm_emb: !new:eigenturn.speechbrain.PassThrough
pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer  # only SpeakerRecognition needs it
    loadables:
        embedding_model: !ref <embedding_model>
