// What a button or a key can do to the result.

import { choose, matching } from "chooser";
import { clock, html } from "dom";
import { rttm } from "rttm";
import { corrections, player, result, selection } from "state";

const SHORTEST_PART = 0.05; // seconds, of a turn that is cut

const named = name => corrections.labelling.speakers.find(speaker => speaker.name === name);
const besides = speaker => corrections.labelling.speakers.filter(other => other !== speaker);

export const isUnnamed = speaker => /^(SPEAKER|PERSON)_\d+$/.test(speaker.name);

export function merge(gone, kept) {
  corrections.add(["merge", gone.id, kept.id], `Merged ${gone.name} into ${kept.name}.`);
}

export function keepApart(one, other) {
  corrections.add(["keepApart", one.id, other.id], `Kept ${one.name} and ${other.name} apart.`);
}

export function give(turn, speaker) {
  if (speaker === turn.speaker) return markChecked(turn);
  corrections.add(["give", turn.id, speaker.id], `Gave the turn at ${clock(turn.start)} to ${speaker.name}.`);
}

export function markChecked(turn) {
  if (turn.checked) return;
  corrections.add(
    ["markChecked", turn.id],
    `Left the turn at ${clock(turn.start)} with ${turn.speaker.name}.`,
  );
}

export const canCut = turn => Math.min(player.time - turn.start, turn.end - player.time) >= SHORTEST_PART;

export function cut(turn) {
  if (!canCut(turn)) return;
  const time = Number(player.time.toFixed(2));
  const secondPart = corrections.labelling.turns.length;
  corrections.add(["cut", turn.id, time], `Cut the turn at ${clock(time)}.`);
  selection.goTo(corrections.labelling.turn(secondPart));
}

export function askName(speaker) {
  const options = name => {
    const other = named(name);
    if (!name || other === speaker) return [];
    if (other) return [{ words: "Merge into", speaker: other, act: () => merge(speaker, other) }];
    const act = () => corrections.add(["rename", speaker.id, name], `Renamed ${speaker.name} to ${name}.`);
    return [{ words: `Rename to ${name}`, act }];
  };
  choose({ title: `Rename ${speaker.name}`, hint: "Name", name: speaker.name, options });
}

export function askMerge(speaker) {
  const options = text =>
    matching(besides(speaker), text).map(other => ({ speaker: other, act: () => merge(speaker, other) }));
  choose({ title: `Merge ${speaker.name} into`, hint: "Find a speaker", options });
}

export function askSpeaker(turn) {
  const options = text => {
    const others = matching(besides(turn.speaker), text);
    const known = others.map(speaker => ({ speaker, act: () => give(turn, speaker) }));
    const name = text || freeLabel();
    const act = () =>
      corrections.add(["giveToNew", turn.id, name], `Gave the turn at ${clock(turn.start)} to ${name}.`);
    return named(name) ? known : [...known, { words: `A new person: ${name}`, act }];
  };
  choose({
    title: `Who speaks at ${clock(turn.start)}?`,
    hint: "Find a speaker, or type a new name",
    options,
  });
}

function freeLabel(number = result.speakers.length) {
  const label = `SPEAKER_${String(number).padStart(2, "0")}`;
  return named(label) ? freeLabel(number + 1) : label;
}

export function save() {
  const name = `${result.recording.replaceAll("/", "_")}.rttm`;
  // As plain text, some browsers would add .txt to the name.
  const file = new Blob([rttm(result.recording, corrections.labelling.speakers)], {
    type: "application/octet-stream",
  });
  html("a", { href: URL.createObjectURL(file), download: name }).click();
  corrections.markSaved(`Downloaded ${name}.`);
}
