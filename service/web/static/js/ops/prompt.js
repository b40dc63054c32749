// Staff actions. Each asks for a reason first, and is offered only to a key that may take it.

import { newIdempotencyKey } from "../ui/api.js";
import { byId, el, fill, say } from "../ui/dom.js";

function ask(desk, { title, path, fields = () => [], read = () => ({}) }) {
  const form = byId("prompt-form");
  const key = newIdempotencyKey();
  form.reset();
  fill(byId("prompt-title"), title);
  fill(byId("prompt-fields"), fields());
  say(byId("prompt-problem"));
  byId("prompt-cancel").onclick = () => byId("prompt").close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    byId("prompt-confirm").disabled = true;
    try {
      await desk.api.post(
        path,
        { ...read(form.elements), reason: form.elements.reason.value },
        key,
      );
      byId("prompt").close();
      desk.refresh();
    } catch (problem) {
      say(byId("prompt-problem"), problem.message);
    }
    byId("prompt-confirm").disabled = false;
  };
  byId("prompt").showModal();
}

/**
 * `action` is {title, path}. To ask for more than a reason, it also has `fields`, which makes
 * them, and `read`, which turns them into the rest of the body.
 */
export function actionButton(desk, label, action) {
  if (desk.role !== "ops") return null;
  const onclick = () => ask(desk, action);
  return el("button", { class: "small", "aria-label": action.title, onclick }, label);
}
