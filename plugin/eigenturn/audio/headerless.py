"""Telephone systems' files, whose ending is all that tells their encoding and rate."""

import re
from dataclasses import dataclass, field
from pathlib import PurePath

from eigenturn.audio.readers import ByteSource
from eigenturn.errors import EigenturnError

TELEPHONE_RATE = 8000


@dataclass(frozen=True)
class Headerless:
    """FFmpeg's demuxer and its options; and a codec at the telephone rate, where it is not the demuxer's."""

    demuxer: str
    options: dict[str, str] = field(default_factory=dict)
    codec: str | None = None


def _pcm(demuxer: str, rate: int = TELEPHONE_RATE) -> Headerless:
    return Headerless(demuxer, {"sample_rate": str(rate)})


# As Asterisk, FreeSWITCH and SoX name them.
HEADERLESS = {
    **dict.fromkeys((".ulaw", ".ul", ".ulw", ".mu", ".mulaw", ".pcmu"), _pcm("mulaw")),
    **dict.fromkeys((".alaw", ".al", ".alw", ".pcma"), _pcm("alaw")),
    **dict.fromkeys((".sln", ".slin"), _pcm("s16le")),
    **{f".sln{khz}": _pcm("s16le", 1000 * khz) for khz in (12, 16, 24, 32, 48, 96, 192)},
    ".sln44": _pcm("s16le", 44100),
    **{f".g726-{8 * bits}": Headerless("g726le", {"code_size": str(bits)}) for bits in (2, 3, 4, 5)},
    ".g722": Headerless("g722"),
    ".g729": Headerless("g729"),
    ".gsm": Headerless("gsm"),
    ".vox": Headerless("u8", {"sample_rate": str(TELEPHONE_RATE // 2)}, "adpcm_ima_oki"),  # 2 samples a byte
}
AMBIGUOUS = (".raw", ".pcm", ".sw", ".uw", ".sb", ".ub", ".s16", ".l16", ".g711", ".g726")
# Whatever its ending, a file that starts like this has a header.
HEADER = re.compile(
    rb"RIF[FX]....WAVE|RF64|FORM....AIF|\.snd\0|NIST_1A|OggS\0|fLaC|ID3[\2-\4]\0|#!AMR|\x1aE\xdf\xa3|....ftyp",
    re.DOTALL,
)


def headerless_form(source: ByteSource) -> Headerless | None:
    ending = PurePath(source.name).suffix.lower()
    if HEADER.match(source.head):
        return None
    if ending in AMBIGUOUS:
        raise EigenturnError(
            f"{source.name}: no header states its encoding and rate; give it an ending that does, "
            "such as .ulaw, .alaw, .sln (16-bit mono at 8 kHz) or .sln16"
        )
    return HEADERLESS.get(ending)
