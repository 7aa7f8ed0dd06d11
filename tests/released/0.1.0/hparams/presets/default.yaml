# Trained supervectors, a trained speech detector and a learnt count. docs/methods.md has the settings.

model_file: !PLACEHOLDER  # the bundled model, or --model
model: !apply:eigenturn.model.Model.load [!ref <model_file>]

diarizer: !new:eigenturn.diarizers.diarizer.Diarizer
    filterbank: !ref <model.filterbank>
    detector: !new:eigenturn.speech.trained.TrainedDetector
        model: !ref <model.speech>
    method: !new:eigenturn.diarizers.trained.TrainedMethod
        speakers: !ref <model.speakers>
        clustering: !new:eigenturn.clustering.pruning.PruningClustering
            model: !ref <model.redundancy>
            threshold: 0  # higher finds more speakers
        calibration: !ref <model.calibration>
