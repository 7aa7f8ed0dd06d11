// The few questions with the most at stake: the seconds that are expected to have the wrong speaker.

import { askSpeaker, markChecked, isUnnamed, keepApart, merge } from "actions";
import { clipButton } from "clips";
import { byId, clock, html, lengthInWords, refill } from "dom";
import { duration, isUncertain, sum, typicalClip } from "labelling";
import { corrections, selection, show } from "state";

const SHOWN = 3;
const LEAST_STAKE = 0.5; // seconds
const LEAST_SHARE = 0.1; // of a brief speaker's talk time: the count is at stake too
const UNKNOWN_CONFIDENCE = 0.5;

function stakeOf(turn) {
  return turn.checked || turn.merged ? 0 : duration(turn) * (1 - (turn.confidence ?? UNKNOWN_CONFIDENCE));
}

/** Is a speaker the same person as the nearest voice among those who talk more? */
function aboutSpeaker(speaker, labelling) {
  if (speaker.nearest === null) return [];
  const other = labelling.successor(speaker.nearest);
  const areSettled = labelling.areApart(speaker, other) || !(isUnnamed(speaker) || isUnnamed(other));
  if (other === speaker || !other.turns || areSettled) return [];
  const stake = sum(speaker.turns, stakeOf);
  if (stake < Math.min(LEAST_STAKE, LEAST_SHARE * speaker.talkTime)) return [];
  return {
    stake,
    words: "Are these two the same person?",
    extent: `${lengthInWords(speaker.talkTime)} of speech`,
    labels: [speaker.name, other.name],
    clips: () => [typicalClip(speaker.turns), typicalClip(other.turns)],
    yes: () => (isUnnamed(speaker) ? merge(speaker, other) : merge(other, speaker)),
    no: () => keepApart(speaker, other),
  };
}

/** Is a turn by the same person as its speaker's other turns? */
function aboutTurn(turn) {
  if (!isUncertain(turn) || stakeOf(turn) < LEAST_STAKE || turn.speaker.turns.length < 2) return [];
  return {
    stake: stakeOf(turn),
    words: "Is this turn labelled right?",
    extent: "One turn",
    labels: ["This turn", turn.speaker.name],
    clips: () => [turn, typicalClip(turn.speaker.turns.filter(other => other !== turn))],
    yes: () => markChecked(turn),
    no: () => askSpeaker(turn),
  };
}

export function questions() {
  const { labelling } = corrections;
  return [
    ...labelling.speakers.flatMap(speaker => aboutSpeaker(speaker, labelling)),
    ...labelling.turns.flatMap(aboutTurn),
  ]
    .sort((a, b) => b.stake - a.stake)
    .slice(0, SHOWN);
}

export function playClipOfFirst(index) {
  const [first] = questions();
  if (first) selection.play(first.clips()[index]);
}

function card(question, place) {
  const key = letter => place === 0 && html("kbd", { "aria-hidden": true }, letter);
  const clips = question.clips().map((clip, index) => {
    const label = html("span", { class: "name" }, question.labels[index]);
    const detail = html("small", {}, `${clock(clip.start)} · ${lengthInWords(duration(clip))}`);
    return clipButton(clip, label, detail, key("AB"[index]));
  });
  const answers = [
    html("button", { onclick: question.yes }, "Yes", key("Y")),
    html("button", { onclick: question.no }, "No", key("N")),
    html("small", {}, question.extent),
  ];
  return html(
    "li",
    { class: "card" },
    html("h3", {}, question.words),
    ...clips,
    html("div", { class: "row" }, ...answers),
  );
}

show(() => {
  const cards = questions().map(card);
  refill(byId("questions"), cards);
  byId("no-questions").hidden = cards.length > 0;
}, corrections);
