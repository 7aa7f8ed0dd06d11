"""Giving each segment and word its speaker."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from eigenturn.formats.transcripts.parts import Part, Segment, all_parts, fill_times
from eigenturn.formats.transcripts.wording import ends_sentence, has_letters, is_long_pause, split_between
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds, Turn, exclusive, is_numbered, speaker_name

INSTANT = 0.001  # seconds; how long a part without a duration is taken to last
TOUCH = 0.1  # seconds; word times are off by more, so less speech than this proves nothing
SURROUNDINGS = 1.0  # seconds on each side of a part
TIE_WEIGHT = 1e-4
SECOND_SPEAKER = 2.0  # seconds; more than a reply in passing
NUMBERED = re.compile(r"SPEAKER_\d+")
SOUND = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|[♪♫\s]+")  # [Music], (applause)


@dataclass(frozen=True)
class Match:
    """Who speaks longest in a part, or else nearest to it; for how long; and for how long the others do."""

    speaker: str
    seconds: Seconds
    others: Seconds


def assign_speakers(segments: Sequence[Segment], turns: Sequence[Turn], delay: Seconds = 0) -> list[Segment]:
    """Fill in the times and speakers that the segments and their words lack.

    `delay` moves them to the turns' clock first. Returns the segments that had to go to one speaker although
    they hold several, for want of word times.
    """
    parts = list(all_parts(segments))
    for part in parts:
        part.start += delay
        part.end += delay
    fill_times(segments, max((turn.end for turn in turns), default=0))
    if not turns or not parts:
        return []

    matches = _in_own_numbering(_matches(parts, turns))
    mixed = []
    previous = next((segment for segment in segments if segment.is_timed), segments[0])
    for segment in segments:
        match = matches[segment]
        if segment.speaker:
            for word in segment.words:
                word.speaker = word.speaker or segment.speaker
        elif SOUND.fullmatch(segment.text.strip()) and 2 * (match.seconds + match.others) < segment.duration:
            continue
        elif any(word.is_timed or word.speaker for word in segment.words):
            _assign_words(segment.words, matches)
            segment.speaker = _main_speaker(segment.words)
        else:
            if segment.is_timed or match.seconds >= TOUCH:
                segment.speaker = match.speaker
            else:
                segment.speaker = previous.speaker or matches[previous].speaker
            for word in segment.words:
                word.speaker = segment.speaker
            if match.others >= SECOND_SPEAKER:
                mixed.append(segment)
        previous = segment
    return mixed


def numbers_have_names(segments: Sequence[Segment], turns: Sequence[Turn], delay: Seconds) -> bool:
    """Whether the turns have a new name, or give most of some SPEAKER_00's parts to someone with a name."""
    known = {part.speaker for part in all_parts(segments)}
    names = {turn.speaker for turn in turns if not is_numbered(turn.speaker)}
    if not names or not names <= known:
        return bool(names)
    numbered = [
        Part(part.text, part.start + delay, part.end + delay, part.speaker)
        for part in all_parts(segments)
        if part.speaker and is_numbered(part.speaker) and part.duration > 0
    ]
    leads = Counter[str | None]()
    for part, match in _matches(numbered, turns).items():
        leads[part.speaker] += 1 if match.speaker in names else -1
    return any(lead > 0 for lead in leads.values())


def _matches(parts: Sequence[Part], turns: Sequence[Turn]) -> dict[Part, Match]:
    starts = np.array([part.start for part in parts])
    ends = np.maximum([part.end for part in parts], starts + INSTANT)
    turns_by_speaker = defaultdict(list)
    for turn in turns:
        turns_by_speaker[turn.speaker].append(turn)

    best_scores = np.full(len(parts), -np.inf)
    best_numbers = np.zeros(len(parts), int)
    best_seconds = np.zeros(len(parts))
    all_seconds = np.zeros(len(parts))
    for number, own in enumerate(turns_by_speaker.values()):
        edges = np.array([(turn.start, turn.end) for turn in exclusive(own)])
        seconds = _talk_time(edges, starts, ends)
        # Of two who speak throughout a part, it is the one whose turn it fits: a reply, not the monologue.
        around = _talk_time(edges, starts - SURROUNDINGS, ends + SURROUNDINGS) - seconds
        scores = np.where(seconds > 0, seconds * (1 - TIE_WEIGHT * around), -_distance(edges, starts, ends))
        better = scores > best_scores
        best_scores[better] = scores[better]
        best_numbers[better] = number
        best_seconds[better] = seconds[better]
        all_seconds += seconds

    speakers = list(turns_by_speaker)
    rows = zip(parts, best_numbers.tolist(), best_seconds.tolist(), all_seconds.tolist(), strict=True)
    return {part: Match(speakers[number], seconds, total - seconds) for part, number, seconds, total in rows}


def _talk_time(edges: Floats, starts: Floats, ends: Floats) -> Floats:
    """Seconds within each span, for one speaker's sorted turns as (n_turns, 2)."""
    durations = edges[:, 1] - edges[:, 0]
    until_end = durations.cumsum()
    so_far = np.column_stack([until_end - durations, until_end]).ravel()
    seconds = np.interp(ends, edges.ravel(), so_far) - np.interp(starts, edges.ravel(), so_far)
    return seconds.round(6)  # rounding errors are not speech


def _distance(edges: Floats, starts: Floats, ends: Floats) -> Floats:
    """From each span that lies in one of a speaker's pauses to the nearer side of that pause."""
    following = np.searchsorted(edges[:, 0], (starts + ends) / 2)
    pause_starts = np.concatenate([[-np.inf], edges[:, 1]])[following]
    pause_ends = np.concatenate([edges[:, 0], [np.inf]])[following]
    return np.minimum(starts - pause_starts, pause_ends - ends)


def _in_own_numbering(matches: dict[Part, Match]) -> dict[Part, Match]:
    """Where the transcript has labels like ours, its SPEAKER_00 must not come to stand for two people."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for part, match in matches.items():
        if part.speaker and NUMBERED.fullmatch(part.speaker):
            votes[match.speaker][part.speaker] += 1
    if not votes:
        return matches
    taken = {label for labels in votes.values() for label in labels}
    free = (label for label in map(speaker_name, count()) if label not in taken)
    labels = {
        speaker: votes[speaker].most_common(1)[0][0] if speaker in votes else next(free)
        for speaker in dict.fromkeys(match.speaker for match in matches.values())
        if NUMBERED.fullmatch(speaker)
    }
    return {part: replace(m, speaker=labels.get(m.speaker, m.speaker)) for part, m in matches.items()}


def _assign_words(words: Sequence[Part], matches: Mapping[Part, Match]) -> None:
    """A word that the turns do not decide goes with the words around it in its phrase.

    Where those differ, it goes with the one before unless it leans toward the other.
    """
    for word in words:
        if not word.speaker and _is_clear(word, matches[word]):
            word.speaker = matches[word].speaker
    for phrase in split_between(words, _starts_phrase):
        runs = split_between(phrase, lambda before, word: bool(before.speaker) != bool(word.speaker))
        for index, run in enumerate(runs):
            if run[0].speaker:
                continue
            neighbours = [runs[index - 1][-1].speaker] if index > 0 else []
            if index + 1 < len(runs):
                neighbours.append(runs[index + 1][0].speaker)
            candidates = neighbours or [matches[run[len(run) // 2]].speaker]
            for word in run:
                match = matches[word]
                leans = match.speaker in candidates and match.seconds >= 2 * match.others
                word.speaker = match.speaker if leans else candidates[0]


def _is_clear(word: Part, match: Match) -> bool:
    """It has times of its own, and more than touches the turn of one speaker above all others."""
    if not word.is_timed or not has_letters(word.text):
        return False
    return match.seconds > match.others and match.seconds >= min(TOUCH, word.duration / 2)


def _starts_phrase(before: Part, word: Part) -> bool:
    return has_letters(word.text) and (ends_sentence(before.text) or is_long_pause(before, word))


def _main_speaker(words: Sequence[Part]) -> str | None:
    seconds: defaultdict[str | None, Seconds] = defaultdict(float)
    for word in words:
        seconds[word.speaker] += word.duration if word.is_timed else 0
    return max(seconds, key=lambda speaker: seconds[speaker])
