// Playback of the whole recording or a clip. It tells of a "tick" of time, a "seek", and a "change" of state.

const INSIDE = 0.002; // seconds; browsers round the position, which must stay within the turn that was sought

export class Player extends EventTarget {
  #audio;
  #duration;
  #frame;
  clip = null; // the span at whose end playing stops

  /** With no sound to play, the element still keeps the position. */
  constructor(audio, duration) {
    super();
    this.#audio = audio;
    this.#duration = duration;
    for (const type of ["play", "pause", "loadedmetadata", "emptied"]) {
      audio.addEventListener(type, () => this.#tell("change"));
    }
    // Animation frames are smooth, but a tab in the background gets none.
    for (const type of ["play", "timeupdate"]) audio.addEventListener(type, () => this.#tick());
  }

  get time() {
    return this.#audio.currentTime;
  }

  get canPlay() {
    return this.#audio.readyState >= HTMLMediaElement.HAVE_METADATA;
  }

  get isPlaying() {
    return !this.#audio.paused;
  }

  set speed(speed) {
    this.#audio.playbackRate = this.#audio.defaultPlaybackRate = speed;
  }

  seek(time, clip = null) {
    this.clip = clip;
    this.#audio.currentTime = Math.min(Math.max(time, 0) + INSIDE, this.#duration);
    for (const type of ["seek", "tick", "change"]) this.#tell(type);
  }

  toggle() {
    if (this.isPlaying) this.#audio.pause();
    else this.#play();
  }

  /** A second call with the same clip pauses it, and a third goes on. */
  playClip(clip) {
    if (clip.start === this.clip?.start && clip.end === this.clip.end) return this.toggle();
    this.seek(clip.start, clip);
    this.#play();
  }

  #play() {
    // The promise fails if a pause comes first.
    if (this.canPlay) this.#audio.play().catch(() => {});
  }

  #tick() {
    cancelAnimationFrame(this.#frame);
    if (this.clip && (this.time >= this.clip.end || this.#audio.ended)) {
      this.#audio.pause();
      this.#audio.currentTime = this.clip.end - 2 * INSIDE;
      this.clip = null;
    }
    this.#tell("tick");
    if (this.isPlaying) this.#frame = requestAnimationFrame(() => this.#tick());
  }

  #tell(type) {
    this.dispatchEvent(new Event(type));
  }
}
