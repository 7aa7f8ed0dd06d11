// The bar that is always in view: the player, who speaks now, the selected turn, and saving.

import { askSpeaker, canCut, cut, save } from "actions";
import { byId, clock, counted, html, lengthInWords, nameTag, percent } from "dom";
import { duration } from "labelling";
import { corrections, player, selection, show } from "state";

/** Unlike `disabled`, this lets a button keep the focus. */
function enable(id, isEnabled) {
  byId(id).ariaDisabled = !isEnabled;
}

function showPlayer() {
  byId("play").ariaPressed = player.isPlaying;
  enable("play", player.canPlay);
}

function showNow() {
  const speakers = new Set(corrections.labelling.turnsAt(player.time).map(turn => turn.speaker));
  const tags = speakers.size ? [...speakers].map(nameTag) : [html("span", { class: "note" }, "No speech")];
  byId("speaking").replaceChildren(...tags);
  byId("time").textContent = clock(player.time);
  enable("cut", selection.turn && canCut(selection.turn));
}

function showTurn() {
  const { turn } = selection;
  byId("turn").textContent = turn ? describe(turn) : "Select a turn to correct it";
  enable("give", turn);
}

function describe(turn) {
  const confidence = turn.confidence !== null && `confidence ${percent(turn.confidence)}`;
  const parts = [`${turn.speaker.name} at ${clock(turn.start)}`, lengthInWords(duration(turn))];
  return [...parts, turn.checked ? "checked" : confidence].filter(Boolean).join(" · ");
}

function showCorrections() {
  enable("undo", corrections.done.length);
  enable("redo", corrections.undone.length);
  byId("news").textContent = corrections.news;
  byId("unsaved").textContent = corrections.isUnsaved
    ? `${counted(corrections.done.length, "correction")}, not saved`
    : "";
}

byId("play").onclick = () => player.toggle();
byId("speed").onchange = event => (player.speed = Number(event.target.value));
byId("give").onclick = () => selection.turn && askSpeaker(selection.turn);
byId("cut").onclick = () => selection.turn && cut(selection.turn);
byId("undo").onclick = () => corrections.undo();
byId("redo").onclick = () => corrections.redo();
byId("save").onclick = save;
player.addEventListener("tick", showNow);
show(showPlayer, player);
show(showNow, corrections, selection);
show(showTurn, corrections, selection);
show(showCorrections, corrections);
