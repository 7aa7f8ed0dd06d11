# The default preset, and a neural embedding (--embedding) where the expected error calls for one.

model_file: !PLACEHOLDER  # the bundled model, or --model
base: !apply:eigenturn.presets.load_diarizer [default, !ref <model_file>]  # or your copy of default.yaml

diarizer: !apply:eigenturn.stages.with_setting
    stage: !ref <base>
    path: method
    value: !apply:eigenturn.stages.extended
        stage: !ref <base.method>
        subclass: !name:eigenturn.diarizers.hybrid.HybridMethod
        embedding: null  # or a path, as --embedding takes it
        trusted: 0.025  # below this expected error, nothing is embedded
        doubtful: 0.12  # from this one up, the whole budget is spent:
        budget: 0.35  # this share of the recording,
        least_budget: 30  # or this many seconds if that is more
