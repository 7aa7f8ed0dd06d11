# Toledo-Ronen and Aronowitz's two-speaker system. docs/methods.md lists the alternatives.

model_file: !PLACEHOLDER  # the bundled model, or --model
model: !apply:eigenturn.model.Model.load [!ref <model_file>]
cepstral: !ref <model.cepstral>

extractor: !new:eigenturn.supervectors.extractor.SupervectorExtractor
    mfcc: !ref <cepstral.mfcc>
    ubm: !ref <cepstral.ubm>
    nap: !ref <cepstral.nap>
    relevance: 2

diarizer: !new:eigenturn.diarizers.diarizer.Diarizer
    filterbank: !ref <cepstral.filterbank>
    detector: !new:eigenturn.speech.energy.EnergyDetector
    method: !new:eigenturn.diarizers.pca.PcaMethod
        extractor: !ref <extractor>
        window: 1.0
        step: 0.1
        turns: !new:eigenturn.clustering.resegmentation.TurnModel
            switch_cost: 4
            pause_switch_cost: 2
            min_turn: 0.3
        resegmentation: !new:eigenturn.clustering.resegmentation.Resegmentation
            passes: 3
            relevance: 32
            turns: !new:eigenturn.clustering.resegmentation.TurnModel
                switch_cost: 30
                pause_switch_cost: 10
                min_turn: 0.2
