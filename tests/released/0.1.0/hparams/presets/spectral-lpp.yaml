# The spectral preset, with LPP in place of the spectral embedding.

diarizer: !apply:eigenturn.stages.with_setting
    stage: !apply:eigenturn.presets.load_diarizer [spectral]
    path: method.manifold
    value: !new:eigenturn.clustering.manifolds.Lpp
        neighbours: 15
        reduced: 20
