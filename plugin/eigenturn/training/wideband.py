"""Keeping an adaptation that saw only the telephone band from changing what is made of wide-band audio."""

from dataclasses import replace
from typing import Any

from eigenturn.clustering.merge_model import PairModel
from eigenturn.supervectors.encoder import Encoder
from eigenturn.supervectors.trained import SpeakerModel


def sparing_wideband(part: Any, initial: Any) -> Any:
    """The adapted part of a model, which goes on treating wide-band recordings as the `initial` one did."""
    match part, initial:
        case SpeakerModel(), SpeakerModel():
            base = initial.wide_base or initial.narrow
            return replace(part, wide=initial.wide, wide_whitening=initial.wide_whitening, wide_base=base)
        case (Encoder(), Encoder()) | (PairModel(), PairModel()):
            return replace(part, for_wideband=initial.for_wideband or initial)
    return part
