"""Telling who a speaker is: someone who was enrolled, or a speaker of another recording."""
