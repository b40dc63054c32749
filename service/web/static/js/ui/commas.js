// Lets an amount be typed with a comma. Chromium drops a comma from a number field without a word,
// which would make 0,15 a stake of 15.

const THOUSANDS = /^-?[1-9]\d*\.\d{3}$/;

let pointed = null; // the field whose point was typed as a comma

function typeCommaAsPoint(event) {
  const { target, data } = event;
  if (target.type !== "number" || !/[.,]/.test(data ?? "")) return;
  pointed = data.includes(",") ? target : null;
  if (!pointed) return;
  event.preventDefault();
  // A number field has no other way to insert at the caret.
  document.execCommand("insertText", false, data.replace(/,(?=.*[.,])/g, "").replace(",", "."));
}

function dropCommaOfThousands({ target }) {
  if (target === pointed && THOUSANDS.test(target.value)) {
    target.value = target.value.replace(".", "");
  }
}

/**
 * A comma becomes the point, until a third digit after it shows that it marked thousands.
 * A second call changes nothing.
 */
export function acceptCommas({ scale }) {
  if (scale === 1) return;
  document.addEventListener("beforeinput", typeCommaAsPoint);
  if (scale < 1000) document.addEventListener("input", dropCommaOfThousands);
}
