# The default preset, and a neural embedding where that may change the answer. docs/hybrid.md explains.

model_file: !PLACEHOLDER  # the bundled model, or --model
base: !apply:eigenturn.presets.load_diarizer [default, !ref <model_file>]  # or your copy of default.yaml

diarizer: !apply:eigenturn.stages.with_setting
    stage: !ref <base>
    path: method
    value: !apply:eigenturn.stages.extended
        stage: !ref <base.method>
        subclass: !name:eigenturn.diarizers.hybrid.HybridMethod
        embedding: null  # CAM++ from the Hugging Face hub; or a path, as --embedding takes it
        least_gain: 0.07  # the seconds of labels that an embedded second must be expected to mend
        budget: 0.2  # at most this share of the recording is embedded,
        least_budget: 13  # or this many seconds if that is more
        doubtful: 0  # below this expected error the share shrinks in proportion,
        trusted: 0  # and below this one nothing is embedded
