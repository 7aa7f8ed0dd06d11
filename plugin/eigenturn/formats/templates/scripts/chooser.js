// The dialog in which a name is typed or a speaker picked.

import { byId, html, nameTag } from "dom";

const [dialog, field, list] = ["chooser", "chooser-name", "chooser-options"].map(byId);

/** `options` gives, for the typed name, a list of `{ words, speaker, act }`. Enter takes the first. */
export function choose({ title, hint, name = "", options }) {
  const button = ({ words, speaker, act }) => {
    const onclick = () => {
      dialog.close();
      act();
    };
    return html("button", { onclick }, words, speaker && nameTag(speaker));
  };
  field.oninput = () => list.replaceChildren(...options(cleaned(field.value)).map(button));
  field.value = name;
  field.placeholder = field.ariaLabel = hint;
  field.oninput();
  byId("chooser-title").textContent = title;
  dialog.showModal();
  field.select();
}

/** Those whose names hold the text, with the one whose name it is first. */
export function matching(speakers, text) {
  const found = speakers.filter(speaker => speaker.name.toLowerCase().includes(text.toLowerCase()));
  return found.sort((a, b) => (b.name === text) - (a.name === text));
}

const cleaned = name =>
  name
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .normalize();

dialog.onkeydown = event => {
  if (event.isComposing) return;
  const stops = [field, ...list.children];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
  else if (event.key === "Enter" && event.target === field) list.firstChild?.click();
  else return;
  event.preventDefault();
};
byId("chooser-cancel").onclick = () => dialog.close();
