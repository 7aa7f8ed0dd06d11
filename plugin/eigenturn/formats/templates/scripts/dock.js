// The bar that is always in view: the player, who speaks now, the selected turn, and saving.

import { askSpeaker, canCut, cut, save } from "actions";
import { byId, clock, counted, html, length, nameTag, percent } from "dom";
import { duration } from "labelling";
import { history, player, selection, show } from "state";

/** Unlike `disabled`, this lets a button keep the focus. */
function enable(id, isEnabled) {
  byId(id).ariaDisabled = !isEnabled;
}

function showPlayer() {
  byId("play").ariaPressed = player.isPlaying;
  enable("play", player.canPlay);
}

function showNow() {
  const speakers = new Set(history.labelling.turnsAt(player.time).map(turn => turn.speaker));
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
  const parts = [`${turn.speaker.name} at ${clock(turn.start)}`, length(duration(turn))];
  return [...parts, turn.checked ? "checked" : confidence].filter(Boolean).join(" · ");
}

function showHistory() {
  enable("undo", history.done.length);
  enable("redo", history.undone.length);
  byId("news").textContent = history.news;
  byId("unsaved").textContent = history.isUnsaved ? `${counted(history.done.length, "correction")}, not saved` : "";
}

byId("play").onclick = () => player.toggle();
byId("speed").onchange = event => (player.speed = Number(event.target.value));
byId("give").onclick = () => selection.turn && askSpeaker(selection.turn);
byId("cut").onclick = () => selection.turn && cut(selection.turn);
byId("undo").onclick = () => history.undo();
byId("redo").onclick = () => history.redo();
byId("save").onclick = save;
player.addEventListener("tick", showNow);
show(showPlayer, player);
show(showNow, history, selection);
show(showTurn, history, selection);
show(showHistory, history);
