# The default preset, and a neural embedding (--embedding) where the expected error calls for one.

model_file: !PLACEHOLDER  # the bundled model, or --model
model: !apply:eigenturn.model.Model.load [!ref <model_file>]

diarizer: !new:eigenturn.diarizers.diarizer.Diarizer
    filterbank: !ref <model.filterbank>
    detector: !new:eigenturn.speech.trained.TrainedDetector
        model: !ref <model.speech>
    method: !new:eigenturn.diarizers.hybrid.HybridMethod
        speakers: !ref <model.speakers>
        clustering: !new:eigenturn.clustering.pruning.PruningClustering
            model: !ref <model.redundancy>
        calibration: !ref <model.calibration>
        embedding: null  # or a path, as --embedding takes it
        trusted: 0.025  # below this expected error, the embedding hears nothing
        doubtful: 0.12  # from this one up, it hears its whole budget:
        budget: 0.35  # this share of the recording,
        least_budget: 30  # or this many seconds if that is more
