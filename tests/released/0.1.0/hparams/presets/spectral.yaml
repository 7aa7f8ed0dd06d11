# Spingarn's system, which needs no trained model. docs/methods.md lists the alternatives.

extractor: !new:eigenturn.supervectors.extractor.SupervectorExtractor
    mfcc: !new:eigenturn.features.Mfcc
        coefficients: 19
        derivatives: 2
        absolute: false  # published: true
    ubm: !new:eigenturn.supervectors.extractor.RecordingUbm
        components: 32
    relevance: 4
    deltas: false  # published: true

diarizer: !new:eigenturn.diarizers.diarizer.Diarizer
    filterbank: !new:eigenturn.features.Filterbank
        window: 0.025
        hop: 0.01
        narrow_bands: 32
        wide_bands: 8
    detector: !new:eigenturn.speech.energy.EnergyDetector
    method: !new:eigenturn.diarizers.spectral.SpectralMethod
        extractor: !ref <extractor>
        distances: !name:eigenturn.clustering.affinity.cosine_distances  # or kl_distances
        resegmentation: !new:eigenturn.clustering.resegmentation.Resegmentation
            passes: 3
            relevance: 32
            turns: !new:eigenturn.clustering.resegmentation.TurnModel
                switch_cost: 30
                pause_switch_cost: 10
                min_turn: 0.2
