"""What the text of a cue holds beside its words: styles, word times, voices and names."""

import html
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Sequence
from itertools import groupby

from eigenturn.formats import labels
from eigenturn.turns import is_numbered

TIME = r"(?:\d{1,4}:\d{1,2}:\d{1,2}(?:[.,:]\d{1,9})?|\d{1,4}:\d{1,2}(?:[.,]\d{1,9})?)"
WORD_TIME = re.compile(rf"<({TIME})>")
TAG = r"</?(?i:[bcisuv]|font|lang|rt|ruby)(?:[ \t.][^<>]*)?>"
OVERRIDE = r"\{\\[^{}]*\}"  # from SubStation Alpha, such as {\an8} for the top of the screen
MARKUP = re.compile(rf"({TAG}|<{TIME}>|{OVERRIDE})")
HIGHLIGHT = re.compile(r"<u>|<font ")
LEAD = re.compile(rf"(?:\s|{OVERRIDE})*+")  # players honour a position only at the very start

NEW_SPEAKER = re.compile(r"[-–—](?!\d)|>>|&gt;&gt;")  # how a line of dialogue, or of live captions, begins
VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?[ \t]++([^<>]+)>")
# As whisper.cpp, WhisperX and we write it.
NUMBERED_NAME = re.compile(r"\((speaker [\d?])\)|\[?(speaker[ _]?\d+)\]?:", re.IGNORECASE)
NAME = re.compile(r"(?:>>|&gt;&gt;|-)? ?([^:\uff1a]{1,60})(?::(?:\s|$)|\uff1a)")
# A false name would spread to all of a speaker's speech, as a hint.
HEADING = re.compile(
    r"(?:answer|chapter|example|important|note|number|part|question|reminder|rule|step|tip|update|warning)$",
    re.IGNORECASE,
)
LONGEST_NAME = 4  # words
WORD_JOINER = "\u2060"  # with which we break up what looks like markup in SRT


def plain(text: str) -> str:
    return labels.one_line(MARKUP.sub("", text))


def srt_label(speaker: str | None) -> str:
    return f"{labels.srt_text(speaker)}: " if speaker else ""


def voice_tag(speaker: str | None) -> str:
    return f"<v {labels.vtt_text(speaker)}>" if speaker else ""


def split_lead(text: str) -> tuple[str, str]:
    """What has to stay in front of a label, and the rest."""
    lead = LEAD.match(text)
    stop = lead.end() if lead else 0
    return text[:stop], text[stop:]


def names_in(cues: Sequence[str]) -> list[str | None]:
    """The speaker that each cue's text names already.

    Zoom and subtitlers write `Ada: `, but people also say `Note: `. So what stands before a colon is a name
    only if most cues begin that way, or if it looks like one and is in capitals or comes again.
    Someone who names just each speaker's first cue begins with the first of all.
    """
    texts = [plain(cue) for cue in cues]
    prefixes = {text: match[1] for text in texts if (match := NAME.match(text))}
    uses = Counter(prefixes.values())
    n_texts = len(set(texts))
    n_likely = sum(_looks_like_a_name(prefix) or uses[prefix] > 1 for prefix in prefixes.values())
    is_the_rule = len(prefixes) == n_texts or (2 * len(prefixes) > n_texts and n_likely > 1)
    likely = [text for text, prefix in prefixes.items() if _looks_like_a_name(prefix)]
    first_words = {prefixes[text].split()[0] for text in likely}  # headings would share theirs
    are_introduced = len(first_words) > 1 and likely[0] == texts[0]

    def name(cue: str, text: str) -> str | None:
        if voices := voices_in(cue):
            return voices[0]
        if numbered := NUMBERED_NAME.match(text):
            return numbered[1] or numbered[2]
        if (prefix := prefixes.get(text)) is None:
            return None
        if _looks_like_a_name(prefix):
            is_marked = prefix.isupper() or prefix.startswith("[")
            is_name = is_the_rule or are_introduced or uses[prefix] > 1 or is_marked
        else:
            is_name = is_the_rule and len(prefixes) > 1
        return prefix.strip("[]") if is_name else None

    return [name(cue, text) for cue, text in zip(cues, texts, strict=True)]


def voices_in(text: str) -> list[str]:
    return [html.unescape(name.strip()) for name in VOICE.findall(text)]


def as_voice(line: str, names: Container[str | None]) -> str:
    """A line of a named cue, in which a name at the start has become a voice tag."""
    text = plain(line)
    if not VOICE.search(line) and (prefix := NUMBERED_NAME.match(text) or NAME.match(text)):
        name = next(filter(None, prefix.groups())).strip("[]")
        rest = text[prefix.end() :].lstrip()
        is_name = name in names or is_numbered(name) or name.isupper() or NEW_SPEAKER.match(rest)
        if is_name and name.strip():
            return voice_tag(name.replace(WORD_JOINER, "")) + rest
    return line


def without_labels(line: str, voiced: str) -> str:
    """`voiced` is what `as_voice` made of the line."""
    if voiced == line:
        return VOICE.sub("", line).replace("</v>", "")
    label = re.escape(voices_in(voiced)[0])
    return re.sub(rf"\({label}\) ?|\[?{label}\]?[:\uff1a]? ?", "", line, count=1)


def with_voices(stretches: Sequence[tuple[str, str | None]]) -> str:
    """A WebVTT cue's text from its stretches and their speakers, in voice spans that nest with its tags."""
    tokens = []
    voices: list[str | None] = []  # of each token that is speech
    for text, speaker in stretches:
        for token in filter(None, MARKUP.split(text)):
            tokens.append(token)
            voices.append(speaker if token.strip() and not MARKUP.fullmatch(token) else None)

    spans = [
        (voice, "".join(token for token, _ in pairs))
        for voice, pairs in groupby(
            zip(tokens, _enclosing(tokens, voices), strict=True), lambda pair: pair[1]
        )
    ]
    marked = []
    for number, (voice, text) in enumerate(spans, start=1):
        if voice and plain(text):
            lead, rest = split_lead(text) if text.lstrip().startswith("{") else ("", text)
            spoken = rest.rstrip()
            end_tag = "</v>" if number < len(spans) else ""
            text = lead + voice_tag(voice) + spoken + end_tag + rest[len(spoken) :]
        marked.append(text)
    return "".join(marked)


def _looks_like_a_name(prefix: str) -> bool:
    words = prefix.strip("[]").split()
    is_title = bool(words) and words[0][0].isupper() and not words[-1][0].islower()
    return is_title and len(words) <= LONGEST_NAME and not HEADING.match(words[0])


def _enclosing(tokens: Sequence[str], voices: Sequence[str | None]) -> list[str | None]:
    """The voice span that each token goes in, given the voices of those that are speech.

    An element with one speaker goes in that speaker's span. The tags of any other go in none.
    """
    enclosing = list(voices)
    current = next(filter(None, voices), None)
    opened: list[int] = []
    n_mixed = 0  # of the open elements, how many of the outermost have seen the speaker change
    waiting: list[int] = []  # the tokens from the first tag opened since the last speech
    for index, token in enumerate(tokens):
        if voices[index]:
            if voices[index] != current:
                n_mixed = bisect_left(opened, waiting[0] if waiting else index)
            current = voices[index]
            for earlier in waiting:
                enclosing[earlier] = current
            waiting.clear()
            continue
        enclosing[index] = current
        is_tag = re.fullmatch(TAG, token)
        if is_tag and not token.startswith("</"):
            opened.append(index)
            waiting.append(index)
        elif is_tag and opened and len(opened) <= n_mixed:
            enclosing[opened.pop()] = enclosing[index] = None
            n_mixed -= 1
        else:
            if is_tag and opened:
                opened.pop()
            if waiting:
                waiting.append(index)
    for index in opened[:n_mixed]:
        enclosing[index] = None
    return enclosing
