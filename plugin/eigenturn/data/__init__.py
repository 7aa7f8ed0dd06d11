"""Data sets, voices, and the simulation of conversations and their acoustics."""
