"""Running a batch's job on its rows, and what the gate says of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import tee

from eigenturn.batch.job import Facts, Job, Outcome, Task
from eigenturn.batch.summary import Row
from eigenturn.batch.workers import Workers
from eigenturn.confidence.gate import Gate
from eigenturn.errors import EigenturnError
from eigenturn.formats.regions import RttmFiles
from eigenturn.result import Diarization


@dataclass(frozen=True)
class Batch:
    """`notify` hears of each row once it is done, and again if `keep_best` then rejects it."""

    job: Job
    gate: Gate
    speech: RttmFiles | None
    workers: Workers
    notify: Callable[[Row], None]

    def results(self, rows: Sequence[Row]) -> Iterator[bytes | Diarization]:
        """What the gate accepts, in order."""
        held = []
        for row, _, outcome in self.outcomes(rows, lambda row: self.task(row, own_file=False)):
            self.settle(row, outcome.facts)
            if outcome.content is not None and not row.rejection:
                if self.gate.keep_best is None:
                    yield outcome.content
                else:
                    held.append((row, outcome.content))
        self.rank(rows)
        yield from (content for row, content in held if not row.rejection)

    def task(self, row: Row, own_file: bool) -> Task:
        recording = row.recording
        return Task(
            recording.path.absolute() if self.workers.remote else recording.path,
            recording.uri(own_file),
            recording.regions(self.speech),
        )

    def outcomes(
        self, rows: Sequence[Row], plan: Callable[[Row], Task | None]
    ) -> Iterator[tuple[Row, Task, Outcome]]:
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
            for outcome, (row, task) in zip(outcomes, ours, strict=True):
                yield row, task, outcome

    def settle(self, row: Row, facts: Facts) -> None:
        row.facts, row.rejection = facts, None if facts.error else self.gate.objection(facts.confidence)
        self.notify(row)

    def rank(self, rows: Sequence[Row]) -> None:
        judged = [(row, row.facts.confidence) for row in rows if row.facts and not row.facts.error]
        for (row, _), objection in zip(judged, self.gate.objections([c for _, c in judged]), strict=True):
            if objection != row.rejection:
                row.rejection = objection
                self.notify(row)
