// Who speaks when, and what each kind of correction does to it.

export const LOW_CONFIDENCE = 0.8;
const CLIP = 5; // seconds

export const duration = span => span.end - span.start;

export const isUncertain = turn => !turn.checked && (turn.confidence ?? 1) < LOW_CONFIDENCE;

export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

export class Labelling {
  #speakers; // by ID, with those who have no turn left
  #turns; // by ID
  #apart = []; // pairs that are known to be two people

  /** A correction is plain data, so that it can be stored: the name of a method below, and its arguments. */
  constructor(result, corrections) {
    this.#speakers = result.speakers.map((speaker, id) => ({ ...speaker, id }));
    this.#turns = result.turns.map((turn, id) => ({ ...turn, id, speaker: this.#speakers[turn.speaker] }));
    this.turnsMoved = false;
    for (const [kind, ...details] of corrections) this[kind](...details);

    this.turns = this.#turns.toSorted((a, b) => a.start - b.start || a.end - b.end);
    const bySpeaker = Map.groupBy(this.turns, turn => turn.speaker);
    this.speakers = this.#speakers.filter(speaker => bySpeaker.has(speaker));
    for (const [speaker, turns] of bySpeaker) {
      speaker.turns = turns;
      speaker.speech = joined(turns);
      speaker.talkTime = sum(speaker.speech, duration);
    }
  }

  rename(speakerId, name) {
    this.#speakers[speakerId].name = name;
  }

  merge(goneId, keptId) {
    const gone = this.#speakers[goneId];
    gone.mergedInto = this.#speakers[keptId];
    for (const turn of this.#turns.filter(turn => turn.speaker === gone)) {
      turn.speaker = gone.mergedInto;
      turn.confidence = null; // it was the confidence in another speaker
      turn.merged = true;
    }
    this.turnsMoved = true;
  }

  keepApart(oneId, otherId) {
    this.#apart.push([oneId, otherId]);
  }

  give(turnId, speakerId) {
    this.#turns[turnId].speaker = this.#speakers[speakerId];
    this.markChecked(turnId);
    this.turnsMoved = true;
  }

  giveToNew(turnId, name) {
    const id = this.#speakers.length;
    this.#speakers.push({ id, name, nearest: null });
    this.give(turnId, id);
  }

  markChecked(turnId) {
    this.#turns[turnId].checked = true;
  }

  cut(turnId, time) {
    const turn = this.#turns[turnId];
    this.#turns.push({ ...turn, id: this.#turns.length, start: time });
    turn.end = time;
  }

  turn(id) {
    return this.#turns[id];
  }

  speaker(id) {
    return this.#speakers[id];
  }

  /** Whoever a speaker has become through merges. */
  successor(id) {
    const speaker = this.#speakers[id];
    return speaker.mergedInto ? this.successor(speaker.mergedInto.id) : speaker;
  }

  areApart(one, other) {
    const pairs = this.#apart.map(ids => ids.map(id => this.successor(id)));
    return pairs.some(pair => pair.includes(one) && pair.includes(other));
  }

  /** The turns at a time. That of whoever has the floor comes first. */
  turnsAt(time) {
    const isMasked = turn => turn.masked.some(span => holds(span, time));
    return this.turns.filter(turn => holds(turn, time)).sort((a, b) => isMasked(a) - isMasked(b));
  }

  /** The spans in which several people speak. */
  overlaps() {
    const speech = this.speakers.flatMap(speaker => speaker.speech).sort((a, b) => a.start - b.start);
    const spans = [];
    let reached = 0;
    for (const { start, end } of speech) {
      if (start < reached) spans.push({ start, end: Math.min(end, reached) });
      reached = Math.max(reached, end);
    }
    return spans;
  }
}

export const holds = (span, time) => span.start <= time && time < span.end;

/** The middle of the turn that is likeliest to hold a good few seconds of its speaker alone. */
export function typicalClip(turns) {
  const merit = turn =>
    (turn.confidence ?? LOW_CONFIDENCE) * (turn.purity ?? 1) * Math.min(duration(turn), CLIP);
  const turn = turns.reduce((best, turn) => (merit(turn) > merit(best) ? turn : best));
  const margin = Math.max(duration(turn) - CLIP, 0) / 2;
  return { id: turn.id, start: turn.start + margin, end: turn.end - margin };
}

/** A merge can make a speaker's turns overlap each other. */
function joined(turns) {
  const spans = [];
  for (const { start, end } of turns) {
    const last = spans.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else spans.push({ start, end });
  }
  return spans;
}
