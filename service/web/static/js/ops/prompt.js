// Staff actions. Each asks for a reason first, and is offered only to a key that may take it.
//
// A request cannot be called back, so its outcome is always told: in its own dialog if that is
// still open, and otherwise on the page.

import { newIdempotencyKey } from "../ui/api.js";
import { byId, el, fill, say } from "../ui/dom.js";
import { announce } from "./outcomes.js";
import { plainly } from "./wording.js";

const UNANSWERED = "It may have been done all the same.";

/** For a text field that must hold more than spaces. */
export const NOT_BLANK = { required: true, pattern: ".*\\S.*", title: "More than spaces" };

/** The prompt that the dialog now belongs to. */
let current = null;

class Prompt {
  #key = newIdempotencyKey();
  #queried = null; // the last doubt that the reader was shown
  #sending = false;
  #unsure = false; // a request got no answer, so it may have been stored
  #message = null;

  constructor(desk, action) {
    this.desk = desk;
    this.action = { fields: () => [], read: () => ({}), unanswered: UNANSWERED, ...action };
  }

  get #onScreen() {
    return current === this && byId("prompt").open;
  }

  open() {
    current?.left();
    current = this;
    const form = byId("prompt-form");
    form.reset();
    fill(byId("prompt-title"), this.action.title);
    fill(byId("prompt-fields"), this.action.fields());
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#confirm({ ...this.action.read(form.elements), reason: form.elements.reason.value });
    };
    byId("prompt-cancel").onclick = () => byId("prompt").close();
    byId("prompt").onclose = () => byId("prompt").open || current?.left();
    this.#draw();
    byId("prompt").showModal();
  }

  left() {
    current = null;
    if (this.#sending) this.#tell("warn", "Already sent, and waiting for the answer.");
    else if (this.#unsure) this.#tell("bad", `No answer came. ${this.action.unanswered}`);
  }

  async #confirm(body) {
    this.#draw({ busy: true });
    try {
      const { doubt = null, done = () => "Done." } = (await this.action.review?.(body)) ?? {};
      if (!this.#onScreen) return;
      if (doubt && doubt !== this.#queried) return this.#query(doubt);
      const answer = await this.#send(body);
      if (this.#onScreen) byId("prompt").close();
      this.#tell("good", done(answer));
      this.desk.refresh();
    } catch (problem) {
      this.#fail(problem);
    }
  }

  async #send(body) {
    this.#sending = true;
    this.#draw({ busy: true });
    try {
      const { send, path } = this.action;
      const answer = await (send ? send(body) : this.desk.api.post(path, body, this.#key));
      this.#unsure = false;
      return answer;
    } catch (problem) {
      this.#unsure ||= problem.status === 0 || problem.status >= 500;
      throw problem;
    } finally {
      this.#sending = false;
    }
  }

  #query(doubt) {
    this.#queried = doubt;
    this.#draw({ tone: "warn", text: doubt, confirm: "Confirm anyway" });
  }

  #fail(problem) {
    const fate = this.#unsure ? this.action.unanswered : "Nothing changed.";
    const text = `${plainly(problem.message)} ${fate}`;
    const again = this.#unsure ? " Confirm again to find out: it is never done twice." : "";
    if (this.#onScreen) this.#draw({ text: text + again });
    else this.#tell("bad", text);
  }

  #draw({ busy = false, tone = "bad", text = null, confirm = "Confirm" } = {}) {
    // Only the same request can find out what became of one that got no answer.
    for (const field of byId("prompt-form").querySelectorAll("input, textarea")) {
      field.readOnly = busy || this.#unsure;
    }
    say(byId("prompt-problem"), text);
    byId("prompt-problem").className = `notice ${tone}`;
    fill(byId("prompt-confirm"), this.#sending ? "Sending…" : confirm).disabled = busy;
    fill(byId("prompt-cancel"), this.#sending || this.#unsure ? "Close" : "Cancel");
  }

  #tell(tone, text) {
    this.#message = announce(tone, `${this.action.title}: ${text}`, this.#message);
  }
}

/**
 * `action` is {title, path}. It may also have:
 * - `fields`, which makes more fields, and `read`, which turns them into the rest of the body;
 * - `review`, which is given the body before it is sent and resolves to {doubt, done}: a question
 *   that the reader must confirm, and a function from the server's answer to what the page says;
 * - `send`, in place of `path`, which is given the body and must be safe to repeat;
 * - `unanswered`, which says what may have happened if no answer comes.
 */
export function actionButton(desk, label, action) {
  if (desk.role !== "ops") return null;
  const onclick = () => new Prompt(desk, action).open();
  return el("button", { class: "small", "aria-label": action.title, onclick }, label);
}
