# Diarize a set of recordings, and score those that have references.

data_folder: !PLACEHOLDER  # audio with RTTM and UEM files; or subfolders dev and eval; or see protocol
protocol: null  # a pyannote.database protocol, whose database.yml is in the data folder
output_folder: !PLACEHOLDER
skip_prep: false

reference_speech: false  # take the speech from the references, in place of the VAD
num_speakers: null  # a number, or reference
min_speakers: null
max_speakers: null
collar: 0.25  # seconds on each side
score_overlap: false

model: null  # a trained model's file or folder, in place of the bundled one
model_file: !ref <model>

preset: null  # a preset's name or file, in place of the diarizer below
preset_detector: null  # trained, energy or transient, in place of the preset's
embedding: null  # for the hybrid preset

# The stages of presets/default.yaml. Put another in the place of one, or add any dotted path to `settings`.
default: !apply:eigenturn.presets.load_diarizer [default, !ref <model_file>]
method: !ref <default.method>
detector: !ref <default.detector>
clustering: !ref <method.clustering>
diarizer: !apply:eigenturn.stages.with_settings
    stage: !ref <default>
    settings:
        detector: !ref <detector>
        method.clustering: !ref <clustering>

max_expected_error: null
min_spectral_ratio: null
keep_best: null  # percent
gate: !new:eigenturn.confidence.gate.Gate
    max_expected_error: !ref <max_expected_error>
    min_spectral_ratio: !ref <min_spectral_ratio>
    keep_best: !ref <keep_best>

# Given a dev split, each of these settings that the diarizer has is tuned there in turn, for DER.
tuning:
    method.clustering.threshold: [-2, -1, 1, 2]
    detector.threshold: [-2.1, -1.4, 0, 0.7]
    detector.smoothing.min_pause: [0.1, 0.6, 1.0]
    method.kernel_width: [0.2, 0.4, 0.6]
    method.manifold.neighbours: [5, 7, 10, 15, 20]
    method.changes.penalty: [0.5, 1.5]
    method.changes.shortest: [0.6, 1.0]
    method.clustering.penalty: [1.2, 1.6, 2.0]
    method.clustering.components: [2, 4]
    method.clustering.width: [0.5, 1.0]
