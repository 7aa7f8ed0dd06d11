"""The best sequence of labels when changing label has a cost."""

import numpy as np

from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.numeric.jit import compiled


def viterbi(log_likelihoods: Floats, switch_cost: float | Floats, min_frames: int = 1) -> Ints:
    """Label (n_frames, n_labels) scores so that their sum, less the costs of switching, is largest.

    `switch_cost` is one number, or the cost of a switch just before each frame. Each stretch lasts
    `min_frames` or more, unless the whole sequence is shorter.
    """
    scores = np.ascontiguousarray(log_likelihoods, np.float32)
    costs = np.full(len(scores), switch_cost, np.float32)
    labels: Ints = _decode(scores, costs, max(1, min(min_frames, len(scores))))
    return labels


@compiled
def _decode(scores: Floats, costs: Floats, min_frames: int) -> Ints:
    # In place of a chain of states a label, a new stretch enters with its first `min_frames` at once.
    n_frames, n_labels = scores.shape
    entered = np.zeros((n_frames, n_labels), np.bool_)
    leader = np.zeros(n_frames, np.int32)
    best = np.full(n_frames, -np.inf)
    total = np.full(n_labels, -np.inf)
    recent = np.zeros(n_labels)
    for t in range(n_frames):
        before = t - min_frames
        entry = best[before] - costs[before + 1] if before >= 0 else 0.0 if before == -1 else -np.inf
        for label in range(n_labels):
            recent[label] += scores[t, label]
            if before >= 0:
                recent[label] -= scores[before, label]
            total[label] += scores[t, label]
            if entry + recent[label] > total[label]:
                total[label] = entry + recent[label]
                entered[t, label] = True
            if total[label] > best[t]:
                best[t], leader[t] = total[label], label

    labels = np.zeros(n_frames, np.int32)
    t = n_frames - 1
    while t >= 0:
        label, last = leader[t], t
        while t > 0 and not entered[t, label]:
            t -= 1
        t -= min_frames
        for frame in range(max(t + 1, 0), last + 1):
            labels[frame] = label
    return labels
