# Adapt a trained model to your own calls. The sizes of its parts stay as they are.

data_folder: !PLACEHOLDER  # as in train.yaml; with a teacher, any recordings
manifest: null
recurring_speakers: false  # RTTM labels that are one person in every recording: true, or such as [agent*]
teacher: null  # a neural embedding, as --embedding takes it, to label the recordings
teacher_hours: 6  # the most that it labels
noise_folder: null
output_folder: !PLACEHOLDER
save_folder: !ref <output_folder>/save
skip_prep: false
train_logger: !new:speechbrain.utils.train_logger.FileTrainLogger
    save_file: !ref <output_folder>/train_log.txt
seed: 0
ckpt_interval_minutes: 0
muon: true
synthetic_sounds: 20
held_out_long_voices: 16
valid_conversations: 100  # of the held-out voices
held_out_recordings: 0.3  # in place of those two, where the data is a dozen conversations or more
keep_only_gains: true  # or false, to get the new parts even where they validate worse

initial_model: null  # a model's file or folder, in place of the bundled one
initial: !apply:eigenturn.model.load_model [!ref <initial_model>]
filterbank: !ref <initial.filterbank>
telephone: 1  # the share of scenes in the telephone band; 0.25 for wide-band recordings

pull_back: 0.35  # the share of the way back to the initial weights that the extractor goes after training
speaker_epochs: 3
speaker_steps_per_epoch: 200
speaker_learning_rate: 0.001
speaker_weight_decay: 0.01
speaker_precision: bf16  # fp32 is faster on a CPU without bfloat16 instructions
whitening_batches: 60
speaker_model: !name:eigenturn.training.speaker.SpeakerTraining.starting_from
    model: !ref <initial.speakers>
    sharpness: 11
    margin: 0.1
speaker_batches: !name:eigenturn.training.speaker_batches.SpeakerBatches
    filterbank: !ref <filterbank>
    scenes: 4
    pairs_per_scene: 24
    max_warp: 0.1
    pitch_jitter: 0.05
    moves: 0.1
    telephone: !ref <telephone>

encoder_epochs: !ref <speaker_epochs>
encoder_steps_per_epoch: !ref <speaker_steps_per_epoch> * 5 // 2
encoder_learning_rate: !ref <speaker_learning_rate>
encoder_weight_decay: !ref <speaker_weight_decay>
encoder_precision: !ref <speaker_precision>
encoder_model: !name:eigenturn.training.encoder.EncoderTraining.starting_from
    model: !ref <initial.speakers>
    sharpness: 11
    margin: 0.1
encoder_batches: !ref <speaker_batches>

# The VAD. Its labels come from a level threshold, so give it epochs only if your voices are clean.
detector_epochs: 0
detector_steps_per_epoch: 200
detector_learning_rate: 0.0005
detector_weight_decay: 0.01
detector_precision: fp32
detector_clips: 600
detector_model: !name:eigenturn.training.detector.DetectorTraining.starting_from
    model: !ref <initial.speech>
detector_batches: !name:eigenturn.training.detector.DetectorBatches
    filterbank: !ref <filterbank>
    clips: !ref <detector_clips>
    batch_size: 24

# Where the data is a dozen conversations or more, these take the place of the keys without `recorded_`.
recorded_speaker_batches: !name:eigenturn.training.recorded.RecordedSpeakerBatches
    filterbank: !ref <filterbank>
    scenes: 4
    pairs_per_scene: 24
    max_warp: 0.15
    pitch_jitter: 0.07
    noisy: 0.8
recorded_encoder_batches: !ref <recorded_speaker_batches>
recorded_detector_epochs: 2
recorded_detector_batches: !name:eigenturn.training.recorded.RecordedDetectorBatches
    filterbank: !ref <filterbank>
    batch_size: 24
    noisy: 0.5

# What compares voices across recordings, for --voices and --link. With too few voices, there is none.
fit_matcher: !name:eigenturn.training.matcher.fit_matcher  # or null, for none
    passes: 2  # over the voices, each in new rooms and on new lines
    seed: !ref <seed>

fit_transient: null  # keep the initial model's
fit_misses: null  # likewise
fit_overlap: null  # likewise, with its overlap detector

# Few conversations cannot fit these afresh, so only the slope and offset of their log odds change.
count_conversations: 120
clustering: !name:eigenturn.clustering.pruning.PruningClustering
fit_redundancy: !name:eigenturn.training.redundancy.fit_redundancy
    clustering: !ref <clustering>
    rounds: 1
    penalty: 1
    initial: !ref <initial.redundancy>
fit_calibration: !name:eigenturn.training.calibration.fit_calibration
    penalty: 1
    initial: !ref <initial.calibration>

cepstral: !ref <initial.cepstral>
cepstral_filterbank: !ref <cepstral.filterbank>
mfcc: !ref <cepstral.mfcc>
cepstral_seconds_per_voice: 10
ubm_epochs: 3
ubm_steps: !new:eigenturn.training.cepstral.UbmSteps
    initial: !ref <cepstral.ubm>
nap_epochs: 6
nap_steps: !name:eigenturn.training.cepstral.NapSteps
    rank: 5
    window_frames: 100
    relevance: 2
