"""Toledo-Ronen and Aronowitz's online system: diarize a prefix, then label frames as they come."""

from dataclasses import replace

import numpy as np

from eigenturn.activity import NOBODY
from eigenturn.clustering.pruning import Clustered
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.online.speaker_cache import CAUTION, SpeakerCache, since_arrival
from eigenturn.diarizers.trained import TrainedMethod
from eigenturn.errors import EigenturnError
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints, spread
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.turns import Seconds, SpeakerCount

# In seconds.
LONGEST_PREFIX = 120
LEAST_SPEECH = 1.0  # of each of two speakers, before the prefix may end
SHORTEST_PREFIX = 8
REVIEW_GAPS = (2, 15)  # a tenth of the time since the last new speaker, within these
VAD_CONTEXT = 8
LABEL_CONTEXT = 1
LIVE_SEGMENT = 0.7
MAX_EXPECTED_ERROR = 0.2  # of a prefix


class OnlineDiarizer:
    """Is given a stream's frames in steps, and returns labels that are final. Its memory is bounded."""

    def __init__(self, diarizer: Diarizer, count: SpeakerCount) -> None:
        if type(diarizer.method) is not TrainedMethod:
            raise EigenturnError("streaming needs the default preset, or a config with its method")
        self._diarizer, self._count = diarizer, count
        self._offline = diarizer.method
        self._method = replace(diarizer.method, clustering=diarizer.method.clustering.quick())
        self._clock = diarizer.filterbank.clock
        self._power = np.zeros((0, diarizer.filterbank.n_bands), np.float32)
        self._labels: Ints = np.zeros(0, int)  # of the first frames of `_power`
        self._origin = 0  # the frames of the stream before `_power`; the next three count from its start too
        self._reviewed = self._last_news = 0
        self._next_review = self._clock.frames(REVIEW_GAPS[0])
        self._cache: SpeakerCache | None = None
        self.prefix: Seconds | None = None
        """How much audio had come when the first labels were given."""

    def advance(self, power: Floats, stop: int) -> Ints:
        """Take more frames. Return the labels of those before frame `stop`, if they can be given yet."""
        self._power = np.concatenate([self._power, power])
        done, due = len(self._labels), stop - self._origin
        if self._cache and due > done:
            self._labels = np.concatenate([self._labels, self._follow(self._cache)[: due - done]])
        if self._now < self._next_review or due <= 0:
            return self._labels[done:]
        if self._cache:
            self._review(self._cache)
        else:
            self._test_prefix(due)
        final = self._labels[done:]
        self._forget()
        gap = np.clip((self._now - self._last_news) * self._clock.hop / 10, *REVIEW_GAPS)
        self._next_review = self._now + self._clock.frames(gap)
        return final

    def finish(self, power: Floats, stop: int) -> Ints:
        """Take the last frames of a stream that has `stop` in all, and return all the labels still owed."""
        self._power = np.concatenate([self._power, power])[: stop - self._origin]
        if self._cache:
            return self._follow(self._cache)
        spectrogram = self._spectrogram()
        speech = self._diarizer.detector(spectrogram)
        self.prefix = self._clock.seconds(stop)
        if not speech.any():
            return np.full(len(speech) - len(self._labels), NOBODY)
        embeddings, (labels, *_) = self._offline.cluster(spectrogram, speech, self._count)
        return self._settle(speech, embeddings, labels)[len(self._labels) :]

    @property
    def _now(self) -> int:
        return self._origin + len(self._power)

    def _spectrogram(self, first: int = 0) -> Spectrogram:
        return Spectrogram(
            self._power[first:], self._diarizer.filterbank, self._clock.seconds(len(self._power) - first)
        )

    def _test_prefix(self, due: int) -> None:
        spectrogram, done = self._spectrogram(), len(self._labels)
        speech = self._diarizer.detector(spectrogram)
        speech[:done] = False
        if not speech.any():
            # Leading silence is no part of the prefix, however long it lasts.
            self._labels = np.full(max(due - self._clock.frames(VAD_CONTEXT), done), NOBODY)
            self._reviewed, self._last_news = self._origin + len(self._labels), self._now
            return
        seconds = self._clock.seconds(len(speech) - int(speech.argmax()))
        if seconds < SHORTEST_PREFIX:
            return
        embeddings = self._method.embed(spectrogram, speech)
        clustering, overdue = self._method.clustering, seconds >= LONGEST_PREFIX
        clustering = clustering if overdue else clustering.cautious(CAUTION)
        clustered = clustering.weigh(embeddings, SpeakerCount(1, self._count.most))
        if overdue or self._may_end_prefix(embeddings, clustered):
            self._labels = self._settle(speech, embeddings, clustered.labels)[:due]
            self._reviewed, self.prefix = self._now, self._clock.seconds(self._now)

    def _settle(self, speech: Bools, embeddings: SegmentEmbeddings, labels: Ints) -> Ints:
        """End the prefix: note its speakers, and label its frames."""
        labels, cosines = since_arrival(embeddings, labels, self._method.clustering)
        self._cache = SpeakerCache.of(embeddings.delayed(self._origin), labels)
        return spread(
            self._method.resegment(self._spectrogram(), embeddings, labels, cosines), speech, NOBODY
        )

    def _may_end_prefix(self, embeddings: SegmentEmbeddings, clustered: Clustered) -> bool:
        if self._count.most == 1:
            return True
        labels = clustered.labels
        if not labels.any() or np.sort(np.bincount(labels, embeddings.seconds))[-2] < LEAST_SPEECH:
            return False
        if (assessment := self._method.assess(embeddings, clustered, SpeakerCount())) is None:
            return True
        return bool(
            np.average(assessment.error_probability, weights=embeddings.seconds) <= MAX_EXPECTED_ERROR
        )

    def _follow(self, cache: SpeakerCache) -> Ints:
        """Labels for the frames that have none, going on from those that have."""
        done = len(self._labels)
        vad_start = max(done - self._clock.frames(VAD_CONTEXT), 0)
        fresh = self._diarizer.detector(self._spectrogram(vad_start))[done - vad_start :]
        if not fresh.any() or len(cache.speakers) == 1:
            return np.where(fresh, cache.speakers[0], NOBODY)
        first = max(done - self._clock.frames(LABEL_CONTEXT), 0)
        speech = np.concatenate([np.zeros(first, bool), self._labels[first:] != NOBODY, fresh])
        segments = Segments.cut(speech, self._clock.frames(LIVE_SEGMENT))
        embeddings = SegmentEmbeddings.extract(
            self._method.speakers, self._spectrogram(), segments, cache.embeddings.wide
        )
        decoded = self._method.clustering.decode(embeddings, embeddings.vectors @ cache.centres.T)
        return spread(np.repeat(cache.speakers[decoded], segments.lengths), speech, NOBODY)[done:]

    def _review(self, cache: SpeakerCache) -> None:
        speech = np.zeros(len(self._power), bool)
        unseen = slice(self._reviewed - self._origin, len(self._labels))
        speech[unseen] = self._labels[unseen] != NOBODY
        self._reviewed = max(self._reviewed, self._origin + len(self._labels))
        if speech.any():
            embeddings = self._method.embed(self._spectrogram(), speech, cache.embeddings.wide)
            given = self._labels[embeddings.segments.starts + embeddings.segments.lengths // 2]
            self._cache = cache.recluster(
                embeddings.delayed(self._origin), given, self._method.clustering, self._count.most
            )
            if self._cache.named > cache.named:
                self._last_news = self._now

    def _forget(self) -> None:
        old = min(self._reviewed - self._origin, len(self._labels)) - self._clock.frames(VAD_CONTEXT)
        if old > 0:
            self._power = self._power[old:]
            self._labels = self._labels[old:]
            self._origin += old
