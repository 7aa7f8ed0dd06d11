# The spectral preset, with LLE in place of the spectral embedding.

diarizer: !apply:eigenturn.stages.with_setting
    stage: !apply:eigenturn.presets.load_diarizer [spectral]
    path: method.manifold
    value: !new:eigenturn.clustering.manifolds.Lle
        neighbours: 5
