"""axe-core, fetched with npm, which finds what keeps people from using a page."""

from tests.support.npm import npm_install

OURS = ".mv-slot"
SERIOUS = """async (selector) => {
    const { violations } = await axe.run(selector, { resultTypes: ["violations"] });
    return violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
}"""


def fetch_axe(folder):
    return npm_install(folder, "axe-core@4.10") / "axe-core" / "axe.min.js"


def serious_faults(page, script):
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(path=script)
    return page.evaluate(SERIOUS, OURS)
