"""Running a batch's job on its rows, and what the gate says of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import tee

from eigenturn.batch.inputs import Recording
from eigenturn.batch.job import Facts, Job, Outcome, Task
from eigenturn.batch.workers import Workers
from eigenturn.confidence.gate import Gate
from eigenturn.diarizers.hints import Hints
from eigenturn.errors import EigenturnError
from eigenturn.formats.annotations import Annotations
from eigenturn.result import Diarization
from eigenturn.turns import MAX_SPEAKERS


@dataclass(slots=True)
class Row:
    """`facts` is None until the recording has been done. The gate leaves an `edited` result alone."""

    recording: Recording
    facts: Facts | None = None
    rejection: str | None = None
    edited: bool = False


@dataclass(frozen=True)
class Batch:
    """`notify` is called with each row once it is done, and again if it is then rejected or fails.

    `speech` replaces the VAD. `judged` holds another system's turns, to judge in place of diarizing.
    `finished` gives each recording's result by its ID, if all have been diarized already.
    """

    job: Job
    workers: Workers
    notify: Callable[[Row], None]
    gate: Gate = field(default_factory=Gate)
    speech: Annotations | None = None
    judged: Annotations | None = None
    hints: Annotations | None = None
    finished: Callable[[str], Diarization] | None = None

    def accepted(self, rows: Sequence[Row]) -> Iterator[tuple[Row, Outcome]]:
        """What succeeds and passes the gate, in order."""
        held = []
        for row, outcome in self.outcomes(rows, self.task):
            self.settle(row, outcome.facts)
            if not outcome.facts.error and not row.rejection:
                if self.gate.keep_best is None:
                    yield row, outcome
                else:
                    held.append((row, outcome))
        self.rank(rows)
        yield from ((row, outcome) for row, outcome in held if not row.rejection)

    def task(self, row: Row) -> Task:
        path, id = row.recording.path, row.recording.id
        microphones = row.recording.microphones
        return Task(
            path.absolute() if self.workers.remote else path,
            id,
            [(turn.start, turn.end) for turn in self.speech.turns(id)] if self.speech else None,
            self.judged.turns(id, MAX_SPEAKERS) if self.judged else None,
            Hints.of(self.hints.hints(id) if self.hints else ()),
            self.job.product.companion(row.recording) if self.job.product else None,
            microphones.absolute() if microphones and self.workers.remote else microphones,
            finished=self.finished(id) if self.finished else None,
        )

    def outcomes(
        self, rows: Sequence[Row], plan: Callable[[Row], Task | None]
    ) -> Iterator[tuple[Row, Outcome]]:
        """`plan` gives a row's task, or None if it needs none."""

        def planned() -> Iterator[tuple[Row, Task]]:
            for row in rows:
                try:
                    if task := plan(row):
                        yield row, task
                except EigenturnError as error:
                    self.settle(row, Facts(error=str(error)))

        ours, theirs = tee(planned())
        with closing(self.workers.run(self.job.absolute(), (task for _, task in theirs))) as outcomes:
            for outcome, (row, _) in zip(outcomes, ours, strict=True):
                yield row, outcome

    def settle(self, row: Row, facts: Facts) -> None:
        row.facts = facts
        row.rejection = None if facts.error or row.edited else self.gate.objection(facts.confidence)
        self.notify(row)

    def rank(self, rows: Sequence[Row]) -> None:
        judged = [(row, row.facts.confidence) for row in rows if row.facts and not row.facts.error]
        for (row, _), objection in zip(judged, self.gate.objections([c for _, c in judged]), strict=True):
            if objection != row.rejection and not row.edited:
                row.rejection = objection
                self.notify(row)
