/** @typedef {{state: string, progress: number, message: string}} JobStatus */

/**
 * Poll a job until it ends, through dropped connections.
 * @param {string} url
 * @param {(status: JobStatus) => void} [onProgress]
 * @returns {Promise<JobStatus>}
 */
export async function waitForJob(url, onProgress) {
  for (let pause = 150; ; pause = Math.min(1.4 * pause, 1500)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    /** @type {JobStatus | null} */
    const status = await fetch(url)
      .then((reply) => reply.json())
      .catch(() => null);
    if (!status) continue;
    if (status.state !== "queued" && status.state !== "running") return status;
    onProgress?.(status);
  }
}
