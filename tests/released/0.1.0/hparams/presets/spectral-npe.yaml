# The spectral preset, with NPE in place of the spectral embedding.

diarizer: !apply:eigenturn.stages.with_setting
    stage: !apply:eigenturn.presets.load_diarizer [spectral]
    path: method.manifold
    value: !new:eigenturn.clustering.manifolds.Npe
        neighbours: 5
