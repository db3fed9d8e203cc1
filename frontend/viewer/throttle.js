/**
 * Keep one call of `task` under way at most, as when asking the server to follow a drag. Calls that
 * come in the meantime are served by one more run, so the last run always sees the latest state.
 * @param {() => Promise<unknown>} task
 * @returns {() => Promise<void>} Settles when no more runs are due.
 */
export function latest(task) {
  let due = false;
  /** @type {Promise<void> | undefined} */
  let running;
  async function drain() {
    try {
      while (due) {
        due = false;
        await task();
      }
    } finally {
      running = undefined;
    }
  }
  return () => {
    due = true;
    running ??= drain();
    return running;
  };
}
