# The experiments of both publications.

data_folder: !PLACEHOLDER  # clean recordings with RTTM references, of 2 to 6 speakers or more, for Spingarn's
calls_folder: !ref <data_folder>  # two-party calls with references, for Toledo-Ronen and Aronowitz's
noise_folder: null  # with subfolders babble, knock, keyboard and clock; synthetic noises stand in for any it lacks
output_folder: !PLACEHOLDER
model_file: null
seed: 0

prefixes: [15, 30, 60, 120, 240]  # seconds; the whole call is added
casts: 3  # the most conversations, for each number of speakers, to cut from one recording
snrs: [0, 5, 10, 20]  # dB, of white noise
usual_snr: 10  # for the experiments that do not vary it, and of the babble
transient_snr: 5
