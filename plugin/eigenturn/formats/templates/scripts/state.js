// What all parts of the page share: the result, its corrections, the player, and the selected turn.

import { byId } from "dom";
import { Corrections } from "corrections";
import { holds } from "labelling";
import { Player } from "player";

export const result = JSON.parse(byId("result").textContent);
export const corrections = new Corrections(result);
export const player = new Player(byId("audio"), result.duration);

/** The turn that corrections apply to. It follows the playhead, and stays through a silence. */
class TurnSelection extends EventTarget {
  #id = null;

  get turn() {
    return corrections.labelling.turn(this.#id);
  }

  /** Move the playhead to a turn, or to a time within it. */
  goTo(turn, time = turn.start) {
    this.#select(turn);
    player.seek(time);
  }

  /** A clip has the ID of the turn that it is from. */
  play(clip) {
    this.#select(clip);
    player.playClip(clip);
  }

  /** To the next turn, or with -1 to the one before. From a silence, that is the one that just ended. */
  step(direction) {
    const { turns } = corrections.labelling;
    const isInside = this.turn && holds(this.turn, player.time);
    const nearest =
      direction > 0
        ? turns.find(turn => turn.start > player.time)
        : turns.findLast(turn => turn.start < player.time);
    const turn = isInside ? (turns[turns.indexOf(this.turn) + direction] ?? this.turn) : nearest;
    if (turn) this.goTo(turn);
  }

  follow() {
    if (this.turn && (player.clip || holds(this.turn, player.time))) return;
    const [turn] = corrections.labelling.turnsAt(player.time);
    if (turn) this.#select(turn);
  }

  #select({ id }) {
    this.#id = id;
    this.dispatchEvent(new Event("change"));
  }
}

export const selection = new TurnSelection();
selection.follow();
player.addEventListener("tick", () => selection.follow());
corrections.addEventListener("change", () => selection.follow());

/** Draw now, and again whenever any of the sources changes. */
export function show(draw, ...sources) {
  for (const source of sources) source.addEventListener("change", () => draw());
  draw();
}
