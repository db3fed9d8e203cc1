/** A longer pause between two signs of life is a break, and none of it counts. */
const IDLE_MS = 30_000;

/** Counts the time for which a reader is at work. */
export class ActiveClock {
  #ms = 0;
  /** @type {number | undefined} */
  #lastSign;

  constructor() {
    for (const event of ["pointermove", "pointerdown", "keydown", "wheel", "focus"]) {
      addEventListener(event, () => this.#tick(), { capture: true, passive: true });
    }
    const leave = () => {
      this.#tick();
      this.#lastSign = undefined;
    };
    addEventListener("blur", leave);
    document.addEventListener("visibilitychange", leave);
  }

  /** Go on from the time that a case has had so far. @param {number} seconds */
  start(seconds) {
    this.#ms = seconds * 1000;
    this.#lastSign = performance.now();
  }

  get seconds() {
    return Math.round(this.#ms / 100) / 10;
  }

  #tick() {
    const now = performance.now();
    const pause = now - (this.#lastSign ?? now);
    if (pause <= IDLE_MS) this.#ms += pause;
    this.#lastSign = now;
  }
}
