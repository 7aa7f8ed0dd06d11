// The lists of speakers and of turns to check, and the names in the parts that were rendered beforehand.

import { askMerge, askName } from "actions";
import { clipButton } from "clips";
import { byId, clock, colourOf, counted, html, lengthInWords, nameTag, percent, refill } from "dom";
import { LOW_CONFIDENCE, duration, isUncertain, sum, typicalClip } from "labelling";
import { corrections, result, selection, show } from "state";

const CHECKS_AT_ONCE = 12;
let checksShown = CHECKS_AT_ONCE;

function showSpeakers() {
  const { speakers } = corrections.labelling;
  const total = sum(speakers, speaker => speaker.talkTime);
  const row = speaker => {
    const share = total && speaker.talkTime / total;
    const button = (words, onclick) =>
      html("button", { onclick, "aria-label": `${words} ${speaker.name}` }, words);
    return html(
      "li",
      {},
      clipButton(typicalClip(speaker.turns), nameTag(speaker)),
      html("span", { class: "bar", style: `${colourOf(speaker)}; --share: ${share}` }),
      html("span", { class: "talk" }, `${lengthInWords(speaker.talkTime)} · ${percent(share)}`),
      html(
        "span",
        { class: "row" },
        button("Rename", () => askName(speaker)),
        speakers.length > 1 && button("Merge", () => askMerge(speaker)),
      ),
    );
  };
  refill(byId("speakers"), speakers.map(row));
  byId("speaker-count").textContent = counted(speakers.length, "speaker");
}

function uncertainTurns() {
  return corrections.labelling.turns.filter(isUncertain).sort((a, b) => a.confidence - b.confidence);
}

export function playNextUncertain() {
  const turns = uncertainTurns();
  if (turns.length) selection.play(turns[(turns.indexOf(selection.turn) + 1) % turns.length]);
}

function showChecks() {
  const turns = uncertainTurns();
  const items = turns.slice(0, checksShown).map(turn => {
    const detail = `${clock(turn.start)} · ${lengthInWords(duration(turn))} · ${percent(turn.confidence)}`;
    return clipButton(turn, nameTag(turn.speaker), html("small", {}, detail));
  });
  const showMore = () => {
    checksShown *= 4;
    showChecks();
  };
  if (turns.length > checksShown) {
    items.push(html("button", { onclick: showMore }, `${turns.length - checksShown} more…`));
  }
  refill(byId("checks"), items);
  byId("check-count").textContent = turns.length
    ? `${counted(turns.length, "turn")} with a confidence under ${percent(LOW_CONFIDENCE)}, the least certain first.`
    : `No turn is left with a confidence under ${percent(LOW_CONFIDENCE)}.`;
}

function showRenderedParts() {
  const { labelling } = corrections;
  for (const tag of document.querySelectorAll("[data-speaker]")) {
    tag.textContent = labelling.speaker(tag.dataset.speaker).name;
  }
  for (const note of document.querySelectorAll(".stale")) note.hidden = !labelling.turnsMoved;
}

byId("checks").closest("section").hidden = !result.turns.some(isUncertain);
for (const draw of [showSpeakers, showChecks, showRenderedParts]) show(draw, corrections);
