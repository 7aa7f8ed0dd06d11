# Trained supervectors, a trained VAD and a learnt count. docs/methods.md explains the steps.
# The hybrid preset and the diarize recipe take their settings from here.

model_file: !PLACEHOLDER  # the bundled model, or --model
model: !apply:eigenturn.model.Model.load [!ref <model_file>]

diarizer: !new:eigenturn.diarizers.diarizer.Diarizer
    filterbank: !ref <model.filterbank>
    detector: !new:eigenturn.speech.trained.TrainedDetector
        model: !ref <model.speech>
        threshold: -0.7  # log odds; lower finds more speech
        peak: 2  # log odds that a stretch of speech must reach somewhere
        smoothing: !new:eigenturn.speech.smoothing.Smoothing
            switch_cost: 4.6
            min_speech: 0.1  # seconds
            min_pause: 0.3  # seconds; shorter pauses count as speech
    method: !new:eigenturn.diarizers.trained.TrainedMethod
        speakers: !ref <model.speakers>
        clustering: !new:eigenturn.clustering.pruning.PruningClustering
            model: !ref <model.redundancy>
            threshold: 0  # log odds; higher finds more speakers
            most_seeds: 20  # clusters that AHC starts with
            most_risk: 0.01  # where rival partitions differ on more of the speech, the encoder runs,
            restarts: 3  # and then this many more seedings, if they still do
            sharpness: 40  # the log-likelihood of a second of speech, for each unit of cosine
            switch_cost: 7  # the log-likelihood that a change of speaker costs,
            pause_switch_cost: 0.5  # and at a pause
        resegmentation: !new:eigenturn.clustering.resegmentation.Resegmentation
            passes: 1
            relevance: 16  # of MAP adaptation
            turns: !new:eigenturn.clustering.resegmentation.TurnModel
                switch_cost: 42
                pause_switch_cost: 8
                min_turn: 0.2  # seconds
        cosine_weight: 10  # of a segment's cosine, in each of its frames' scores
        calibration: !ref <model.calibration>
    overlap: !new:eigenturn.diarizers.overlap.OverlapHandling
        model: !ref <model.overlap>  # or null, for one speaker at a time
        speakers: !ref <model.speakers>
        mask_threshold: 1.5  # log odds of overlap from which speech stays out of the embeddings
        label_threshold: 0  # log odds that a second speaker's label must have of being right
