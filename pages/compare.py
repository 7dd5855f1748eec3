"""Compare methods on the same splits, or sweep the knobs of one."""

from contextlib import suppress

import streamlit as st

from mlviz.errors import InputError
from mlviz.pages.compare import Compare
from mlviz.runs.goals import goal_of
from mlviz.ui.common.bridge import shown_page, slot

SCORES = {
    "MAP@R": """**What is MAP@R?** A query with R classmates should find them as its first R
results. It scores 100% if it does, and less for each one that comes late or not at all.
*Recall@k* is the share of queries with a classmate among their first k results.""",
    "nDCG@10": """**What is nDCG@10?** Each held-out query searches all the documents. It scores
100% if its own come first, less the lower they rank, and nothing for those below rank 10.
*Recall@k* is the share of its documents among the first k results.""",
    "AUC": """**What is AUC?** The chance that a pair of classmates is nearer than a pair from two
classes. Guessing scores 50%.""",
}

SPLITS = """**Why so many splits?** An error depends on which rows happen to be held out. So the
rows are split several times, and every entry gets the same splits. A gap counts only if it is large
beside the way it varies from split to split. The splits share rows, and the test allows for that
(Nadeau and Bengio's corrected t-test, at 5%). *Within noise* does not mean *equal*: it means that
these rows are too few to tell. Then take the simpler or the quicker one.

**Why is the test error hidden?** The more you try, the luckier the winner is. Only rows
that played no part in the choice can show how much. Even these are a little optimistic, since one
split's test rows are another's validation rows."""

TEXTS = {
    "leaderboard": f"""**What has to be beaten?** The distance on the *raw* features; on
*standardised* ones, which all have variance 1; after *whitening*, which also removes their
correlations; and by the *cosine*, which compares only directions. None of these learns from the
labels, and much of what looks like learning is only scaling. *Shrinkage LDA* and *logistic
regression* are the classic ways to use labels. The *majority class* ignores the features.

**What next?** Learning is recommended only if it clearly beats the plain distances. *Sweep* tries
more settings. *Open* shows the
first split in the Playground, where *Export* gives the code. M's *rank* is how many directions the
metric keeps, and its *nonzeros* are how many numbers describe it.

{SPLITS}""",
    "sweep": f"""**Reading a sweep.** Look for a wide, good stretch rather than the single best
point: a setting in the middle of one is the safest. If the best lies at an edge, try further
values beyond it. `mlviz sweep` gives the same numbers on the command line, on all cores.

{SPLITS}""",
}

with st.sidebar:
    slot("sidebar")
slot("top")
slot("main")
if isinstance(page := shown_page(), Compare):
    score = ""
    with suppress(InputError):  # the page says why the data cannot be loaded
        score = SCORES.get(goal_of(page.plan.experiment).score, "")
    st.container(key="reading").markdown(f"{score}\n\n{TEXTS[page.plan.part]}")
