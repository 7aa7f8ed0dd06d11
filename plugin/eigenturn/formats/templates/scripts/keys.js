// The keyboard. The page's own list of these is in controls.html.

import { askMerge, askName, askSpeaker, markChecked, cut, give, save } from "actions";
import { byId } from "dom";
import { playNextUncertain } from "lists";
import { playClipOfFirst, questions } from "questions";
import { corrections, player, result, selection } from "state";
import { KEYED_LANES, zoomBy } from "timeline";

const SKIP = 5; // seconds
const SMALL_SKIP = 0.2;

const withTurn = act => () => selection.turn && act(selection.turn);
const skip = direction => event =>
  player.seek(player.time + direction * (event.shiftKey ? SMALL_SKIP : SKIP));

const WITH_CONTROL = {
  z: event => (event.shiftKey ? corrections.redo() : corrections.undo()),
  y: () => corrections.redo(),
  s: save,
};
const ON_TIMELINE = {
  arrowup: () => selection.step(-1),
  arrowdown: () => selection.step(1),
  home: () => player.seek(0),
  end: () => player.seek(result.duration),
};
const ANYWHERE = {
  " ": () => player.toggle(),
  arrowleft: skip(-1),
  arrowright: skip(1),
  k: ON_TIMELINE.arrowup,
  j: ON_TIMELINE.arrowdown,
  p: withTurn(turn => selection.play(turn)),
  u: playNextUncertain,
  "+": () => zoomBy(1),
  "=": () => zoomBy(1),
  "-": () => zoomBy(-1),
  a: () => playClipOfFirst(0),
  b: () => playClipOfFirst(1),
  y: event => event.repeat || questions()[0]?.yes(),
  n: event => event.repeat || questions()[0]?.no(),
  g: withTurn(askSpeaker),
  o: withTurn(markChecked),
  c: withTurn(cut),
  r: withTurn(turn => askName(turn.speaker)),
  m: withTurn(turn => askMerge(turn.speaker)),
  "?": () => byId("keys").showModal(),
};
for (let number = 1; number <= KEYED_LANES; number++) {
  ANYWHERE[number] = withTurn(turn => {
    const speaker = corrections.labelling.speakers[number - 1];
    if (speaker) give(turn, speaker);
  });
}

function actionFor({ key, target, ctrlKey, metaKey, altKey }) {
  const name = key.toLowerCase();
  if (altKey || document.querySelector("dialog[open]")) return null;
  if (ctrlKey || metaKey) return WITH_CONTROL[name];
  const isControlsOwn =
    (name === " " && target.matches("button, summary, select, [type=file]")) ||
    (name.startsWith("arrow") && target.matches("select, input"));
  if (isControlsOwn) return null;
  return ANYWHERE[name] ?? (target.id === "scroller" ? ON_TIMELINE[name] : null);
}

document.onkeydown = event => {
  const action = !event.defaultPrevented && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action(event);
};
// A button that kept the focus after a click would take the Space that is meant to play.
document.onmousedown = event => {
  if (event.target.closest("button")) event.preventDefault();
};
byId("show-keys").onclick = ANYWHERE["?"];
