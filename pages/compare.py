"""Compare methods on the same splits, or sweep the knobs of one."""

import streamlit as st

from mlviz.pages.compare import Compare
from mlviz.ui.common.bridge import shown_page, slot

SPLITS = """**Why so many splits?** An error depends on which rows happen to be held out. So the
rows are split several times, and every entry gets the same splits. A gap counts only if it is large
beside the way it varies from split to split. The splits share rows, and the test allows for that
(Nadeau and Bengio's corrected t-test, at 5%). *Within noise* does not mean *equal*: it means that
these rows are too few to tell. Then take the simpler or the quicker one.

**Why is the test error hidden?** The more you try, the luckier the winner is. Only rows
that played no part in the choice can show how much. Even these are a little optimistic, since one
split's test rows are another's validation rows."""

TEXTS = {
    "leaderboard": f"""**What has to be beaten?** Plain kNN on the *raw* features; on
*standardised* ones, which all have variance 1; and after *whitening*, which also removes their
correlations. None of these learns from the labels. The *majority class* ignores the features.
Much of what looks like learning is only scaling.

**What next?** Each method ran with its default settings. *Sweep* tries others. *Open* shows the
first split in the Playground, where *Export* gives the code. M's *rank* is how many directions the
metric keeps, and its *nonzeros* are how many numbers describe it.

{SPLITS}""",
    "sweep": f"""**Reading a sweep.** Look for a wide, low stretch rather than the single lowest
point: a setting in the middle of one is the safest. If the lowest lies at an edge, try further
values beyond it. `mlviz sweep` gives the same numbers on the command line, on all cores.

{SPLITS}""",
}

with st.sidebar:
    slot("sidebar")
slot("top")
slot("main")
if isinstance(page := shown_page(), Compare):
    st.container(key="reading").markdown(TEXTS[page.plan.part])
