// Making elements, and words for numbers. Text only ever enters the page as text nodes.

export const byId = id => document.getElementById(id);

/** Attributes that are functions become listeners, and children that are null or false are left out. */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

/** Replace a list's items. The focus stays at the same place in it, or else goes to its section. */
export function refill(list, items) {
  const place = [...list.querySelectorAll("button")].indexOf(document.activeElement);
  list.replaceChildren(...items);
  if (place < 0) return;
  const buttons = [...list.querySelectorAll("button")];
  (buttons[place] ?? buttons.at(-1) ?? list.closest("section")).focus({ preventScroll: true });
}

/** The style that gives an element a speaker's colour. */
export const colourOf = speaker => `--speaker: ${speaker.id}`;

export function nameTag(speaker) {
  return html("span", { class: "name", style: colourOf(speaker), title: speaker.name }, speaker.name);
}

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const padded = number => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(whole % 60)}`;
}

export const lengthInWords = seconds => (seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds));

export const percent = share => `${Math.round(100 * share)}%`;

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
