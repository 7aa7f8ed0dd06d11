"""How a recogniser's tokens and words make up its text, in scripts with and without spaces."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise

from eigenturn.formats.text import verbatim_bytes
from eigenturn.formats.transcripts.parts import Part

LETTER = re.compile(r"[^\W_]|[\udc80-\udcff]")  # or a digit, or a byte that is not UTF-8
# Thai, Lao, Tibetan, Burmese, Khmer, Chinese and Japanese, with their punctuation.
UNSPACED = re.compile(
    r"[\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]"
)
CONTINUATION_BYTE = re.compile(r"[\udc80-\udcbf]")
SENTENCE_ENDS = tuple(".?!…\u3002\uff1f\uff01\u061f\u0964")
CLOSING_MARKS = " \"')]»”\u2019」』"
# Of what stands between two words, the part that goes with the first.
TRAILING_MARKS = re.compile(r".*(?<!«)\s|[^(\[«“\u2018「『《\uff08¿¡]*", re.DOTALL)
EARLIER_SENTENCES = re.compile(r".*\w[.?!] (?=\w)", re.DOTALL)
LONG_PAUSE = 1.0  # seconds

# Where a text was edited, a word is found again by this many letters of it and the next, within this reach.
ANCHOR_LETTERS = 8
REACH_LETTERS = 500


def has_letters(text: str) -> bool:
    return LETTER.search(text) is not None


def ends_sentence(text: str) -> bool:
    return text.rstrip().rstrip(CLOSING_MARKS).endswith(SENTENCE_ENDS)


def is_long_pause(before: Part, after: Part) -> bool:
    return after.start - before.end > LONG_PAUSE


def split_between(parts: Sequence[Part], is_break: Callable[[Part, Part], bool]) -> list[Sequence[Part]]:
    breaks = [index for index, pair in enumerate(pairwise(parts), start=1) if is_break(*pair)]
    return [parts[first:stop] for first, stop in pairwise([0, *breaks, len(parts)]) if first < stop]


def words_of(tokens: Sequence[Part], spaces_lead: bool) -> dict[Part, Part]:
    """The word that each token is in. If `spaces_lead` words, a token without one goes on with the last."""

    def starts_word(before: Part, token: Part) -> bool:
        if not spaces_lead or token.speaker != before.speaker:
            return True
        first = token.text[:1]
        return first.isspace() or (has_letters(first) and UNSPACED.match(first) is not None)

    # whisper.cpp's tokens are bytes, and a character may be spread over several.
    characters = _merged(tokens, lambda _, token: not CONTINUATION_BYTE.match(token.text))
    words = _merged(list(dict.fromkeys(characters.values())), starts_word)
    return {token: words[characters[token]] for token in tokens}


def add_spaces(words: Sequence[Part]) -> None:
    """For words that come with no text to say what stands between them."""
    for before, word in pairwise(words):
        if has_letters(word.text) and not UNSPACED.search(before.text[-1:] + word.text[:1]):
            word.text = " " + word.text.lstrip()


def share_texts(texts: Sequence[str], words: Sequence[Part]) -> list[list[Part]] | None:
    """Deal the words out to the texts that they spell, or give None if they do not.

    Each word's text becomes its slice of the whole, with the spaces and punctuation that lists of words often
    lack. So a text can be cut at any word, and nothing is added or lost.
    """
    whole = "".join(texts)
    places = [letter.start() for letter in LETTER.finditer(whole)]
    spellings = [_folded(word.text) for word in words]
    found = list(_find_words(spellings, _folded(whole)))
    if 2 * sum(is_found for _, is_found in found) <= sum(map(bool, spellings)):
        return None

    # Each word with the first of its letters. One that has none left stays with the word before.
    shares: list[list[tuple[Part, int | None]]] = [[] for _ in texts]
    offsets = [0, *accumulate(map(len, texts))]
    number = 0
    stops = [first for first, _ in found[1:]] + [len(places)]
    for word, (first, _), stop in zip(words, found, stops, strict=True):
        if first == stop:
            shares[number].append((word, None))
            continue
        while places[first] >= offsets[number + 1]:
            number += 1
        shares[number].append((word, places[first] - offsets[number]))
    for text, share in zip(texts, shares, strict=True):
        _slice(text, share)
    return [[word for word, _ in share] for share in shares]


def _merged(tokens: Sequence[Part], is_break: Callable[[Part, Part], bool]) -> dict[Part, Part]:
    merged: dict[Part, Part] = {}
    for group in split_between(tokens, is_break):
        merged |= dict.fromkeys(group, group[0] if len(group) == 1 else _joined(group))
    return merged


def _joined(tokens: Sequence[Part]) -> Part:
    text = verbatim_bytes("".join(token.text for token in tokens)).decode(errors="surrogateescape")
    # Punctuation is often timed as the whole pause after the word.
    timed = [token for token in tokens if token.is_timed and has_letters(token.text)] or tokens
    return Part(text, timed[0].start, timed[-1].end, tokens[0].speaker)


def _folded(text: str) -> str:
    """One character for each letter, whatever its case."""
    return "".join(letter.casefold()[0] for letter in LETTER.findall(text))


def _find_words(spellings: Sequence[str], letters: str) -> Iterator[tuple[int, bool]]:
    """Where each word begins among the letters, and whether it is really there."""
    spelt = "".join(spellings)
    cursor = 0
    read = 0
    for spelling in spellings:
        first = cursor
        if not letters.startswith(spelling, cursor):
            anchor = spelt[read : read + max(ANCHOR_LETTERS, len(spelling))]
            first = letters.find(anchor, cursor, cursor + REACH_LETTERS)
        read += len(spelling)
        if first < 0 or not spelling:
            yield cursor, False
        else:
            yield first, True
            cursor = first + len(spelling)


def _slice(text: str, share: Sequence[tuple[Part, int | None]]) -> None:
    """A word's slice runs from the cut before its first letter to the next cut."""
    cuts: list[tuple[Part, int]] = []
    for word, place in share:
        word.text = ""
        if place is not None and (cut := _cut_before(text, place, cuts[-1][1]) if cuts else 0) is not None:
            cuts.append((word, cut))
    stops = [cut for _, cut in cuts[1:]] + [len(text)]
    for (word, cut), stop in zip(cuts, stops, strict=False):
        word.text = text[cut:stop]


def _cut_before(text: str, place: int, last_cut: int) -> int | None:
    """Opening marks go with this word, as do words added to the start of its sentence. No word is cut."""
    gap = place
    while not has_letters(text[gap - 1]):
        gap -= 1
    if gap == place and not UNSPACED.search(text, place - 1, place + 1):
        return None
    trailing = EARLIER_SENTENCES.match(text, last_cut, place) or TRAILING_MARKS.match(text, gap, place)
    return trailing.end() if trailing else gap
