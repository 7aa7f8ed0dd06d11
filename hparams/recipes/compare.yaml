# Classical, neural and hybrid systems on the same recordings and the same speech.

data_folder: !PLACEHOLDER  # as in diarize.yaml; of two splits, eval is used
protocol: null
output_folder: !PLACEHOLDER
skip_prep: false

# An ONNX file, a SpeechBrain or pyannote model's folder, or hf://owner/name.
# Without one, the systems that need it are left out.
embedding: null

reference_speech: true  # false: the VAD's, for all systems alike
num_speakers: null  # a number, or reference
min_speakers: null
max_speakers: null
collar: 0.25
score_overlap: false

model_file: null
model: !apply:eigenturn.model.load_model [!ref <model_file>]
default: !apply:eigenturn.presets.load_diarizer [default, !ref <model_file>]
detector: !ref <default.detector>

# Each embedding is crossed with each clustering. `same_voice` is the cosine above which two clusters
# are one speaker. Override it with a number, such as 0.7, for a neural model other than CAM++.
supervector_same_voice: !name:eigenturn.clustering.embeddings.SUPERVECTOR_SAME_VOICE
neural_same_voice: !name:eigenturn.clustering.embeddings.NEURAL_SAME_VOICE
supervectors: !new:eigenturn.diarizers.embedded.Supervectors
    speakers: !ref <model.speakers>
    same_voice: !ref <supervector_same_voice>
neural: !new:eigenturn.diarizers.embedded.NeuralVectors
    embedding: !ref <embedding>
    same_voice: !ref <neural_same_voice>
embeddings:
    supervector: !ref <supervectors>
    neural: !ref <neural>
    fusion: !new:eigenturn.diarizers.embedded.FusedVectors
        supervectors: !ref <supervectors>
        neural: !ref <neural>
        weight: 0.3
clusterings:
    spectral: !new:eigenturn.clustering.embeddings.SpectralClustering
    agglomerative: !new:eigenturn.clustering.embeddings.AgglomerativeClustering
    # for two speakers, also eigenturn.clustering.embeddings.PcaClustering

presets: [default, hybrid, spectral]
