// What Streamlit's frame leaves undone, which shows most on a phone.

const SIDEBAR_COVERS = matchMedia("(max-width: 768px)");

/**
 * Show the top of what a link has just opened. Streamlit would stay where the link was.
 * @param {Element} link
 */
export function showTop(link) {
  document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
  const sidebar = link.closest("[data-testid=stSidebar]");
  const closer = sidebar?.querySelector("[data-testid=stSidebarCollapseButton] button");
  if (SIDEBAR_COVERS.matches && closer instanceof HTMLElement) closer.click();
}

/** Boxes without autocompletion hold code, which a keyboard must not capitalise or correct. */
function keepCodeAsTyped() {
  for (const box of document.querySelectorAll("input[type=text][autocomplete=off]:not([autocapitalize])")) {
    box.setAttribute("autocapitalize", "off");
    box.setAttribute("autocorrect", "off");
    box.setAttribute("spellcheck", "false");
  }
}

// A keyboard reads these when its box gets the focus, so a touch has to set them before.
for (const event of ["pointerdown", "focusin"]) document.addEventListener(event, keepCodeAsTyped, true);
