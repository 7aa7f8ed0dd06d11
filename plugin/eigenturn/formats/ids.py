"""A recording's ID: its place in its set, less the ending, spelt so that every format can hold it."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from eigenturn.formats import rttm


def recording_id(name: str) -> str:
    """`day 1/call` is `day_1/call`. A file's name need not be valid UTF-8, but an ID is."""
    return rttm.field(os.fsencode(name).decode(errors="replace"))


def recording_ids(names: Sequence[str]) -> list[str]:
    """A different one for each name: beside `a_b`, `a b` is `a%20b`."""
    uses = Counter(map(recording_id, names))
    taken, ids = set(uses), []
    for name in names:
        own = recording_id(name)
        if own != name and uses[own] > 1:
            own = _percent_encoded(name)
            while own in taken:
                own += "~"
            taken.add(own)
        ids.append(own)
    return ids


def spellings(name: str) -> list[str]:
    """The IDs that a name may have, the more telling first. macOS stores accents apart from their letters."""
    ids = (_percent_encoded(name), recording_id(name))
    return list(dict.fromkeys(unicodedata.normalize("NFC", own) for own in ids))


def _percent_encoded(name: str) -> str:
    return re.sub(
        r"\s|^#$|(?<=;);|[\udc80-\udcff]",
        lambda match: "".join(f"%{byte:02X}" for byte in os.fsencode(match[0])),
        name,
    )
