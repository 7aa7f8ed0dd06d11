// What all parts of the page share: the result, its corrections, the player, and the selected turn.

import { byId } from "dom";
import { History } from "history";
import { holds } from "labelling";
import { Player } from "player";

export const result = JSON.parse(byId("result").textContent);
export const history = new History(result);
export const player = new Player(byId("audio"), result.duration);

/** The turn that corrections apply to. It follows the playhead, and stays through a silence. */
class Selection extends EventTarget {
  #id = null;

  get turn() {
    return history.labelling.turn(this.#id);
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
    const { turns } = history.labelling;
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
    const [turn] = history.labelling.turnsAt(player.time);
    if (turn) this.#select(turn);
  }

  #select({ id }) {
    this.#id = id;
    this.dispatchEvent(new Event("change"));
  }
}

export const selection = new Selection();
selection.follow();
player.addEventListener("tick", () => selection.follow());
history.addEventListener("change", () => selection.follow());

/** Draw now, and again whenever any of the sources changes. */
export function show(draw, ...sources) {
  for (const source of sources) source.addEventListener("change", () => draw());
  draw();
}
