// Buttons that play a clip, and show while they do.

import { colourOf, html } from "dom";
import { corrections, player, selection } from "state";

const spanOf = clip => `${clip.start}-${clip.end}`;
const isPlaying = span => player.isPlaying && player.clip !== null && spanOf(player.clip) === span;

export function clipButton(clip, ...content) {
  const attributes = {
    class: "clip",
    style: colourOf(corrections.labelling.turn(clip.id).speaker),
    "data-span": spanOf(clip),
    "aria-pressed": isPlaying(spanOf(clip)),
    onclick: () => selection.play(clip),
  };
  return html("button", attributes, html("span", { class: "icon" }), ...content);
}

player.addEventListener("change", () => {
  for (const button of document.querySelectorAll(".clip"))
    button.ariaPressed = isPlaying(button.dataset.span);
});
