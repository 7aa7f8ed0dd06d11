# ΔBIC change detection and bottom-up clustering.

spectral: !apply:eigenturn.presets.load_diarizer [spectral]  # for its features, and its resegmentation
shared: !ref <spectral.method>

diarizer: !new:eigenturn.diarizers.diarizer.Diarizer
    filterbank: !ref <spectral.filterbank>
    detector: !new:eigenturn.speech.energy.EnergyDetector
    method: !new:eigenturn.diarizers.segments.SegmentMethod
        mfcc: !new:eigenturn.features.Mfcc
            coefficients: 19
        changes: !new:eigenturn.clustering.bic.ChangeDetection
            penalty: 1
            shortest: 1.5
        clustering: !new:eigenturn.clustering.bic.BicClustering
            penalty: 1.4
        extractor: !ref <shared.extractor>
        resegmentation: !ref <shared.resegmentation>  # or null
