import { find } from "../viewer/dom.js";

const PATIENCE_MS = 20_000;
const csrfToken = find("meta[name=csrf-token]", HTMLMetaElement).content;

/** Why a request came to nothing. */
export class Failure extends Error {
  /**
   * @param {"offline" | "signed out" | "gone" | "outdated" | "refused"} kind
   * @param {string} message
   */
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

/**
 * Post JSON. A failure is returned, not thrown, as every caller has to deal with it.
 * @template T
 * @param {string} url
 * @param {object} body
 * @returns {Promise<T | Failure>}
 */
export async function post(url, body = {}) {
  const offline = new Failure("offline", "The server cannot be reached.");
  try {
    const reply = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken },
      body: JSON.stringify(body),
      redirect: "manual",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (reply.ok) return await reply.json();
    // 403 is also what follows a new sign-in in another tab, which renews the CSRF token.
    if (reply.type === "opaqueredirect" || reply.status === 403) {
      return new Failure("signed out", "Your sign-in has ended.");
    }
    if (reply.status === 404) return new Failure("gone", "This case is no longer open to you.");
    if (reply.status >= 500) return offline;
    const { kind, message } = await reply.json();
    return new Failure(kind, message);
  } catch {
    return offline;
  }
}
