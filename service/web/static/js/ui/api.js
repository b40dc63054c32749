// The public API. The credential travels in a header and nowhere else; there are no cookies.

import { t } from "../language.js";
import { randomHex } from "../verifier/bytes.js";

const TIMEOUT_MS = 15_000;
const UPLOAD_TIMEOUT_MS = 120_000;
const MOST_CSV_PAGES = 1000;
const LONG_NUMBER = /":-?\d{16}/;

/** A whole number past 2⁵³, which a Number would round, is read as a BigInt. */
const exactly = (_, value, { source = "" } = {}) =>
  /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value;

async function asJson(response) {
  const text = await response.text();
  return JSON.parse(text, LONG_NUMBER.test(text) ? exactly : undefined);
}

/** A request that failed. `status` is 0 if no answer came. */
export class Problem extends Error {
  constructor(status, body, retryAfter = 0) {
    super(body.detail);
    Object.assign(this, { status, body, code: body.code, retryAfter });
  }

  /** Whether the same request may yet succeed. */
  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** The fields that have a value, as a query string. */
export const query = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => (value ?? "") !== ""));

export const playerPath = (id) => `/v1/players/${encodeURIComponent(id)}`;

export const newIdempotencyKey = () => randomHex(16);

async function problemIn(response) {
  const unexplained = { detail: t("page.answered", { status: response.status }) };
  const body = await response.json().catch(() => unexplained);
  return new Problem(response.status, body, Number(response.headers.get("Retry-After")));
}

export class Api {
  constructor(credential = null) {
    this.credential = credential;
  }

  get(path, fields = {}) {
    return this.#send(`${path}?${query(fields)}`, asJson);
  }

  /** A command. To send one again safely, give the same key again. */
  post(path, body, key = newIdempotencyKey()) {
    const headers = { "Content-Type": "application/json", "Idempotency-Key": key };
    return this.#send(path, asJson, { method: "POST", headers, body: JSON.stringify(body ?? {}) });
  }

  /** It is sent even if the page is left meanwhile. */
  delete(path) {
    return this.#send(path, asJson, { method: "DELETE", keepalive: true });
  }

  /** Every item of a paged list. */
  async all(path, fields = {}) {
    const items = [];
    let after = null;
    do {
      const page = await this.get(path, { ...fields, after });
      items.push(...page.items);
      after = page.next;
    } while (after);
    return items;
  }

  file(path) {
    return this.#send(path, (response) => response.blob());
  }

  /** A report as one CSV file, however many pages it comes in. */
  async csv(path, fields) {
    const read = async (response) => [await response.blob(), response.headers.get("Next-Cursor")];
    const parts = [];
    let after = null;
    do {
      if (parts.length === MOST_CSV_PAGES) throw new Error("It is too long. Choose fewer days.");
      const [page, next] = await this.#send(
        `${path}?${query({ ...fields, format: "csv", after })}`,
        read,
      );
      parts.push(after ? (await page.text()).replace(/^.*\r?\n/, "") : page);
      after = next;
    } while (after);
    return new Blob(parts, { type: "text/csv" });
  }

  upload(path, search, body) {
    const options = { method: "POST", headers: { "Content-Type": "text/csv" }, body };
    return this.#send(`${path}?${search}`, asJson, options, UPLOAD_TIMEOUT_MS);
  }

  async #send(url, read, options = {}, timeout = TIMEOUT_MS) {
    const headers = { ...options.headers };
    // Escaped, so that a stray character is refused by the server, like any other wrong key.
    if (this.credential) headers.Authorization = `Bearer ${encodeURI(this.credential)}`;
    const signal = AbortSignal.timeout(timeout);
    let response;
    try {
      response = await fetch(url, { ...options, headers, signal, cache: "no-store" });
      if (response.ok) return await read(response);
    } catch {
      throw new Problem(0, { detail: t("page.unreachable") });
    }
    throw await problemIn(response);
  }
}
