// The corrections so far, with undo and redo, kept in the browser's storage.

import { Labelling } from "labelling";

export class Corrections extends EventTarget {
  #result;
  #key;
  #log = { done: [], undone: [], saved: "[]" }; // of steps: a correction, and words for it

  constructor(result) {
    super();
    this.#result = result;
    this.#key = `eigenturn-corrections-1-${result.digest}`;
    this.#load();
    // Another tab may show the same report.
    addEventListener("storage", event => event.key === this.#key && this.#load());
    // The storage may be off or full, or end with a private window.
    addEventListener("beforeunload", event => this.isUnsaved && event.preventDefault());
  }

  get done() {
    return this.#log.done;
  }

  get undone() {
    return this.#log.undone;
  }

  get isUnsaved() {
    return JSON.stringify(this.done) !== this.#log.saved;
  }

  add(correction, words) {
    this.done.push({ correction, words });
    this.#log.undone = [];
    this.#store(words);
  }

  undo() {
    this.#move(this.done, this.undone, "Undone");
  }

  redo() {
    this.#move(this.undone, this.done, "Redone");
  }

  markSaved(news) {
    this.#log.saved = JSON.stringify(this.done);
    this.#store(news);
  }

  #move(from, to, verb) {
    if (!from.length) return;
    to.push(from.pop());
    this.#store(`${verb}: ${to.at(-1).words}`);
  }

  #load() {
    try {
      this.#log = JSON.parse(localStorage.getItem(this.#key)) ?? this.#log;
    } catch {
      // The browser forbids storage, so there is nothing to restore.
    }
    this.#replay(this.done.length ? "Your corrections were restored." : "");
  }

  #store(news) {
    try {
      localStorage.setItem(this.#key, JSON.stringify(this.#log));
      this.#replay(news);
    } catch (error) {
      if (!(error instanceof DOMException)) throw error;
      this.#replay(`${news} This browser keeps no copy, so save before you leave.`);
    }
  }

  #replay(news) {
    this.news = news;
    this.labelling = new Labelling(
      this.#result,
      this.done.map(step => step.correction),
    );
    this.dispatchEvent(new Event("change"));
  }
}
