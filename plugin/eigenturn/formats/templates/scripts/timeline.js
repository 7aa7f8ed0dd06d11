// A lane for each speaker. Only the part in view is drawn, so the length of the recording hardly matters.

import { byId, clock, colourOf, html, nameTag, svg } from "dom";
import { duration, isUncertain } from "labelling";
import { corrections, player, result, selection, show } from "state";

// In pixels.
const RULER = 24;
const TICK_SPACING = 72;
const SNAP = 10;
const LOWEST_LANE = 18;
const HIGHEST_LANE = 36;
const ALL_LANES = 400; // which the lanes share

export const KEYED_LANES = 9;
const CLOSEST_VIEW = 4; // seconds
const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600]; // seconds

const [scroller, track, drawing, playhead, zoom] = ["scroller", "track", "lanes", "playhead", "zoom"].map(
  byId,
);
// Turns that came from elsewhere may run past the end.
const extent = result.turns.reduce((latest, turn) => Math.max(latest, turn.end), result.duration) || 1;
let lanes, laneHeight, overlaps;
let playheadTime = 0;

const pixelsPerSecond = () => (scroller.clientWidth * 2 ** zoom.value) / extent;

function isInView(time) {
  const x = time * pixelsPerSecond() - scroller.scrollLeft;
  return x >= 0 && x <= scroller.clientWidth;
}

function layOut() {
  lanes = corrections.labelling.speakers;
  overlaps = corrections.labelling.overlaps();
  const labels = lanes.map((speaker, index) =>
    html("div", {}, html("kbd", {}, index < KEYED_LANES && `${index + 1}`), nameTag(speaker)),
  );
  if (overlaps.length) labels.push(html("div", { class: "note" }, html("kbd"), "Overlap"));
  laneHeight = Math.min(Math.max(Math.floor(ALL_LANES / labels.length), LOWEST_LANE), HIGHEST_LANE);
  byId("lane-names").replaceChildren(...labels);
  byId("lane-names").style = `padding-top: ${RULER}px; --lane: ${laneHeight}px`;
  drawing.setAttribute("height", RULER + labels.length * laneHeight);
  draw();
}

function draw() {
  const scale = pixelsPerSecond();
  const from = scroller.scrollLeft / scale;
  const to = from + scroller.clientWidth / scale;
  const boxes = (kind, spans, lane) => {
    const top = RULER + (lane + 0.15) * laneHeight;
    const outline = ({ start, end }) => {
      const width = Math.max((end - start) * scale, 1);
      return `M${(start - from) * scale},${top}h${width}v${0.7 * laneHeight}h${-width}z`;
    };
    const inView = spans.filter(span => span.end > from && span.start < to);
    return svg("path", { class: kind, d: inView.map(outline).join("") });
  };
  const laneOf = (speaker, lane) =>
    svg(
      "g",
      { class: "lane", style: colourOf(speaker) },
      svg("path", { class: "rule", d: `M0,${RULER + (lane + 0.5) * laneHeight}H${scroller.clientWidth}` }),
      boxes("turns", speaker.turns, lane),
      boxes("masked", speaker.turns.flatMap(maskedParts), lane),
      boxes("uncertain", speaker.turns.filter(isUncertain), lane),
    );
  const { turn } = selection;
  drawing.setAttribute("width", scroller.clientWidth);
  byId("marks").replaceChildren(
    ...ticks(from, to, scale),
    ...lanes.map(laneOf),
    boxes("overlaps", overlaps, lanes.length),
    boxes("selected", turn ? [turn] : [], lanes.indexOf(turn?.speaker)),
  );
}

/** The two parts of a turn that was cut share its masked spans. */
function maskedParts(turn) {
  const within = span => ({ start: Math.max(span.start, turn.start), end: Math.min(span.end, turn.end) });
  return turn.masked.map(within).filter(span => duration(span) > 0);
}

function* ticks(from, to, scale) {
  const step = TICK_STEPS.find(step => step * scale >= TICK_SPACING) ?? Math.ceil(extent / 4);
  for (let time = Math.floor(from / step) * step; time < to; time += step) {
    const x = Math.round((time - from) * scale) + 0.5;
    yield svg("line", { class: "rule", x1: x, x2: x, y1: 4, y2: "100%" });
    if (x + TICK_SPACING / 2 < scroller.clientWidth) yield svg("text", { x: x + 4, y: 15 }, clock(time));
  }
}

function movePlayhead() {
  playhead.style.left = `${(100 * player.time) / extent}%`;
  scroller.ariaValueNow = Math.floor(player.time);
  scroller.ariaValueText = clock(player.time);
  if (isInView(playheadTime)) revealPlayhead(); // a user who has scrolled away from it is left there
  playheadTime = player.time;
}

function revealPlayhead() {
  if (!isInView(player.time)) putPlayheadAt(0.1);
}

function putPlayheadAt(shareOfView) {
  scroller.scrollLeft = player.time * pixelsPerSecond() - shareOfView * scroller.clientWidth;
}

export function zoomBy(steps) {
  zoom.value = Number(zoom.value) + steps;
  track.style.width = `${100 * 2 ** zoom.value}%`;
  putPlayheadAt(0.5);
  draw();
}

/** A click near a turn, or on one too short to aim within, goes to its start. */
drawing.onclick = event => {
  const { left, top } = drawing.getBoundingClientRect();
  const scale = pixelsPerSecond();
  const time = (event.clientX - left + scroller.scrollLeft) / scale;
  const distance = turn => Math.max(turn.start - time, time - turn.end, 0) * scale;
  const turns = lanes[Math.floor((event.clientY - top - RULER) / laneHeight)]?.turns ?? [];
  const [turn] = turns.filter(turn => distance(turn) <= SNAP).sort((a, b) => distance(a) - distance(b));
  if (!turn) player.seek(time);
  else if (distance(turn) > 0 || duration(turn) * scale < 2 * SNAP) selection.goTo(turn);
  else selection.goTo(turn, time);
};
scroller.onscroll = draw;
zoom.max = Math.max(Math.ceil(Math.log2(extent / CLOSEST_VIEW)), 0);
zoom.oninput = () => zoomBy(0);
player.addEventListener("seek", revealPlayhead);
player.addEventListener("tick", movePlayhead);
show(layOut, corrections);
show(draw, selection);
new ResizeObserver(draw).observe(scroller);
