"""Cutting recordings into single-speaker segments, for people who build data sets."""
