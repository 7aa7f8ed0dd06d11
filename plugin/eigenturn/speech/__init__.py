"""Voice activity detectors (VADs): each takes a spectrogram and says which frames hold speech."""
