"""Spending clips on the segments that lie between two speakers, for as long as that pays."""

import numpy as np
from scipy.special import softmax

from eigenturn.clustering.linking import cosines_among_present
from eigenturn.diarizers.hybrid.clips import Clips, pack, typical_clips
from eigenturn.neural.scale import CLIP
from eigenturn.numeric.arrays import Floats, Ints, runs
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

SHARPNESS = 15.0  # a segment's log odds between two speakers, for each unit of cosine and root of a second
UNMENDED = 0.3  # of the error in segments' labels, the share that resegmentation would leave
ENROLLED = 2  # the clips of a speaker that others are compared with


def settle_segments(embeddings: SegmentEmbeddings, labels: Ints, clips: Clips, least_gain: float) -> Floats:
    """What the neural embedding adds to each segment's cosine with each speaker."""
    bonus = np.zeros((len(labels), labels.max() + 1))
    stretches = zip(*runs(embeddings.stretches(labels)), strict=True)
    candidates = [clip for span in stretches for clip in pack(np.arange(*span), embeddings.seconds)]
    if not labels.any() or not candidates:
        return bonus
    scores = SHARPNESS * np.sqrt(embeddings.seconds)[:, None] * cosines_among_present(embeddings, labels)
    probabilities = softmax(scores, axis=1)
    # A clip with one sure segment is right, or holds a change of speaker, which resegmentation finds.
    wrong = np.minimum(1 - probabilities[np.arange(len(labels)), labels], 0.5)
    lengths = np.array([embeddings.seconds[clip].sum() for clip in candidates])
    errors = lengths * [wrong[clip].min() for clip in candidates]
    votes = np.array([probabilities[clip].sum(0) for clip in candidates])

    all_differ = np.full((bonus.shape[1],) * 2, -np.inf)
    members = clips.members(labels)
    gains = UNMENDED * clips.evidence(members, all_differ).settles * errors
    gains[np.isin([clip[0] for clip in candidates], np.concatenate([[], *clips.segments]))] = 0
    chosen, lacking = _wanted(gains / (least_gain * CLIP), votes, members.sum(1), clips.left)
    if not len(chosen):
        return bonus
    typical = typical_clips(embeddings, labels)
    enrolment = [clip for own, wanted in zip(typical, lacking, strict=True) for clip in own[::-1][:wanted]]
    first_doubtful = len(clips) + len(enrolment)
    clips.add(enrolment + [candidates[index] for index in chosen])

    members = clips.members(labels)
    doubtful = np.diag(members.sum(0))[first_doubtful:]
    members[:, first_doubtful:] = 0
    ratios = clips.evidence(members, all_differ).log_ratios(doubtful, members)
    for index, own in zip(chosen, ratios, strict=False):  # there are none if the embedding is of no use
        bonus[candidates[index]] = own / (SHARPNESS * np.sqrt(lengths[index]))
    return bonus


def _wanted(worth: Floats, votes: Floats, had: Floats, most: int) -> tuple[Ints, Ints]:
    """The candidates that are worth more than one clip, and the clips that each speaker lacks to judge them.

    There are none unless together they pay for those too.
    """
    chosen = np.argsort(-worth, kind="stable")[: min(np.count_nonzero(worth > 1), most)]
    is_rival = np.isin(np.arange(len(had)), np.argsort(votes[chosen], axis=1)[:, -2:])
    lacking = np.where(is_rival, np.maximum(ENROLLED - had, 0), 0).astype(int)
    chosen = chosen[: max(most - lacking.sum(), 0)]
    pays = worth[chosen].sum() > len(chosen) + lacking.sum()
    return chosen if pays else chosen[:0], lacking
