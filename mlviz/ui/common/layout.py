"""What every page has around it."""

from collections.abc import Callable
from string import Template
from typing import Any

import streamlit as st

from mlviz.errors import InputError
from mlviz.ui.common import assets
from mlviz.words import as_text

MARK = """<ellipse cx="16" cy="16" rx="16" ry="7.5" transform="rotate(-35 16 16)" fill="#8f80f533"
 stroke="#7a6be6" stroke-width="2.5"/><circle cx="16" cy="16" r="3" fill="#e69f00"/>"""
ICON = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">{MARK}</svg>'
LOGO = f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 110 32">{MARK}<text x="38" y="24"
 font-family="sans-serif" font-size="24" font-weight="700" fill="#7a6be6">mlviz</text></svg>"""

# At an unknown address Streamlit sends its own page, which lacks our styles. A page with those of
# another version has outlived an upgrade, and must not load new scripts beside its old ones.
LOADER = Template("""export default (component) => {
    const link = { id: "mlviz-styles", rel: "stylesheet", href: "$styles" };
    const styles = document.getElementById(link.id)
        ?? document.body.appendChild(Object.assign(document.createElement("link"), link));
    if (styles.getAttribute("href") === link.href) {
        import(location.origin + "$script").then((module) => module["$function"]?.(component));
    } else if (!styles.dataset.reloading) {
        styles.dataset.reloading = "true";
        location.reload();
    }
}""")


def setup_page(title: str) -> None:
    st.set_page_config(f"{title} · mlviz", ICON, layout="wide", initial_sidebar_state=270)
    st.logo(LOGO)
    # Streamlit loads its code for components while the server imports the solvers.
    component("mlviz_preload", "ui/static/host.js")(key="preload")


def component(name: str, script: str, function: str = "") -> Callable[..., Any]:
    """A Streamlit component that loads one of our scripts, and gives itself to its `function`."""
    js = LOADER.substitute(
        styles=assets.url(assets.STYLES), script=assets.url(script), function=function
    )
    return st.components.v2.component(name, js=js, isolate_styles=False)


def show_error(error: Exception) -> bool:
    """Show a failure of ours without its traceback, which goes to the server's log."""
    if isinstance(error, InputError):  # such as a class's full disk
        st.error(as_text(str(error)))
        return True
    st.error(
        "mlviz could not draw this. Your settings are kept: change one, or reload the page. "
        "The server's log has the details."
    )
    return True
