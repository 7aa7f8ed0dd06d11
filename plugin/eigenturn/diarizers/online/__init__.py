"""Diarizing audio as it arrives."""
