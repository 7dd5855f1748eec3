// Streamlit's shortcuts sleep while any input has the focus. After a prediction, one has.

/** @type {Record<string, string | undefined>} */
const BUTTONS = { PageUp: "Previous", PageDown: "Next", a: "reveal", f: "present" };

document.addEventListener(
  "keydown",
  (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const button = document.querySelector(`.st-key-lesson .st-key-${BUTTONS[key]} button`);
    const typing = /** @type {Element} */ (target).matches?.("textarea, [type=text], [type=number]");
    if (!(button instanceof HTMLElement) || ctrlKey || metaKey || altKey) return;
    if (typing && key.length === 1) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    button.click();
  },
  true,
);
