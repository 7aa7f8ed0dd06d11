# The settings that trained the bundled model.

data_folder: !PLACEHOLDER  # a subfolder or a file for each speaker, a speakers.tsv, or recordings with RTTM
manifest: null  # a SpeechBrain CSV or JSON manifest, whose paths start from the data folder
recurring_speakers: false  # RTTM labels that are one person in every recording: true, or such as [agent*]
noise_folder: null  # recorded noises and room responses, to add to the synthetic ones
noises_left_out: [babble01, babble02, babble03, office00, office01]  # in our corpus, of unstated origin
output_folder: !PLACEHOLDER
save_folder: !ref <output_folder>/save
skip_prep: false
train_logger: !new:speechbrain.utils.train_logger.FileTrainLogger
    save_file: !ref <output_folder>/train_log.txt
seed: 0
initial: null  # adapt.yaml starts from a trained model
ckpt_interval_minutes: 0  # every stage checkpoints after each epoch
muon: true  # for linear maps, in place of AdamW
synthetic_sounds: 40  # of each kind
held_out_long_voices: 34  # with some shorter ones, that the extractor and the VAD never see
valid_conversations: 100  # of those voices, by which each epoch is judged

filterbank: !new:eigenturn.features.Filterbank
    window: 0.04
    hop: 0.02
    narrow_bands: 56
    wide_bands: 16

# The linear branches of the default preset's extractor.
speaker_epochs: 12
speaker_steps_per_epoch: 1000
speaker_learning_rate: 0.004
speaker_weight_decay: 0.1
speaker_precision: bf16  # fp32 is faster on a CPU without bfloat16 instructions
whitening_batches: 100
speaker_model: !name:eigenturn.training.speaker.SpeakerTraining
    narrow_bands: !ref <filterbank.narrow_bands>
    all_bands: !ref <filterbank.n_bands>
    narrow_ubms: 3
    wide_ubms: 1
    components: 64
    features: 32
    dimensions: 96
    relevance: 0.4
    sharpness: 11
    margin: 0.1
speaker_batches: !name:eigenturn.training.speaker_batches.SpeakerBatches
    filterbank: !ref <filterbank>
    scenes: 4
    pairs_per_scene: 24
    max_warp: 0.15
    pitch_jitter: 0.07
    moves: 0.25
    similar_pitch: 0.5

# The convolutional encoder, which gives a second embedding where the merges are uncertain.
encoder_epochs: 52
encoder_steps_per_epoch: !ref <speaker_steps_per_epoch>
encoder_learning_rate: 0.003
encoder_weight_decay: 0.1
encoder_precision: !ref <speaker_precision>
encoder_model: !name:eigenturn.training.encoder.EncoderTraining  # or null, for none
    narrow_bands: !ref <filterbank.narrow_bands>
    all_bands: !ref <filterbank.n_bands>
    channels: [16, 32, 48]
    hidden: 160
    context_layers: 2
    features: 48
    components: 64
    dimensions: 128
    relevance: 0.4
    sharpness: 11
    margin: 0.1
encoder_batches: !name:eigenturn.training.speaker_batches.SpeakerBatches
    filterbank: !ref <filterbank>
    scenes: 4
    pairs_per_scene: 24
    max_warp: 0.15
    pitch_jitter: 0.09
    moves: 0.25
    similar_pitch: 0.5

# The VAD.
detector_epochs: 8
detector_steps_per_epoch: 1000
detector_learning_rate: 0.003
detector_weight_decay: 0.15
detector_precision: fp32
detector_clips: 5000
detector_model: !name:eigenturn.training.detector.DetectorTraining
    n_bands: !ref <filterbank.narrow_bands>
    features: 32
    sounds: 48
    summary: 8
    classes: 8
    hidden: [64, 64]
detector_batches: !name:eigenturn.training.detector.DetectorBatches
    filterbank: !ref <filterbank>
    clips: !ref <detector_clips>
    batch_size: 24

# The overlap detector.
overlap_epochs: 14
overlap_steps_per_epoch: 1000
overlap_learning_rate: 0.006
overlap_weight_decay: 0.03
overlap_precision: !ref <speaker_precision>
overlap_clips: 60000
overlap_model: !name:eigenturn.training.overlap.OverlapTraining  # or null, for none
    n_bands: !ref <filterbank.narrow_bands>
    convolutions: [[3, 10, 2, 4, 32]]  # pairs of frames, bands, the strides in both, and channels
    hidden: 32
    context: 4
overlap_batches: !name:eigenturn.training.overlap.OverlapBatches
    filterbank: !ref <filterbank>
    clips: !ref <overlap_clips>
    batch_size: 64

# The merge model.
count_conversations: 1500  # of the held-out voices
count_conversations_of_trained_voices: !ref <count_conversations> * 3 // 2
count_programmes: !ref <count_conversations> // 30  # long, with many people
count_programmes_of_trained_voices: !ref <count_programmes>
clustering: !name:eigenturn.clustering.pruning.PruningClustering
fit_redundancy: !name:eigenturn.training.pairs.fit_pair_model
    clustering: !ref <clustering>
    variations: 7  # of each conversation
    networks: 4
    epochs: 5
    width: 24
    rounds: 2
    learning_rate: 0.004
    weight_decay: 0.05
    feature_noise: 0.3
    seed: !ref <seed>

# The confidence, from further conversations of the held-out voices.
calibration_conversations: !ref <count_conversations>
calibration_harsh_conversations: !ref <count_conversations> // 5
calibration_programmes: !ref <count_programmes> // 2
fit_calibration: !name:eigenturn.training.calibration.fit_calibration  # or null, for no expected error
    penalty: 200
fit_misses: !name:eigenturn.training.missed_speech.fit_misses  # or null, for no expected missed speech
    clips: !ref <count_conversations> * 4 // 3
    penalty: 30

# Who the second speaker is, and each turn's purity.
fit_overlap: !name:eigenturn.training.overlap_decisions.fit_overlap  # or null, for neither
    conversations: !ref <count_conversations> // 3
    penalty: 3
    seed: !ref <seed>

# What compares voices across recordings, for --voices and --link. With too few voices, there is none.
fit_matcher: !name:eigenturn.training.matcher.fit_matcher  # or null, for none
    passes: 2  # over the voices, each in new rooms and on new lines
    seed: !ref <seed>

# The transient-robust VAD. Features are coefficients, absolute, softness and stride.
# Signed cepstra, or a softness above 1, rank frames better but lose most speech below 10 dB.
transient_clips: 240
transient_frames: 1500
fit_transient: !name:eigenturn.training.transient.fit_transient
    clips: !ref <transient_clips>
    frames: !ref <transient_frames>
    eigenvectors: [2, 8]
    neighbours: [30, 400]
    features:
        - [13, true, 1, 1]
        - [13, true, 1, 4]
        - [13, true, 0.3, 4]

# The UBM and NAP of the pca preset.
cepstral_filterbank: !new:eigenturn.features.Filterbank
    window: 0.025
    hop: 0.01
    narrow_bands: 32
mfcc: !new:eigenturn.features.Mfcc
    coefficients: 19
cepstral_seconds_per_voice: 5
ubm_components: 64
ubm_epochs: 20
ubm_steps: !new:eigenturn.training.cepstral.UbmSteps
    components: !ref <ubm_components>
nap_rank: 5
nap_epochs: 10
nap_steps: !name:eigenturn.training.cepstral.NapSteps
    rank: !ref <nap_rank>
    window_frames: 100
    relevance: 2
