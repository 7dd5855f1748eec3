"""Upload a file, see what was understood, and go on to compare or to watch methods on it."""

from mlviz.reading import limits
from mlviz.ui.upload import page

page.show(
    f"""**Formats.** CSV and TSV, Excel, Parquet, JSON Lines, ARFF, svmlight, NumPy and MATLAB, as
you saved them. One column, or a second file, holds the class of each row.
A column of embeddings is used as it is.
Texts, or a zip with a folder of images for each class, can be embedded here. Without
classes, add a second file of similar and dissimilar pairs, or of triplets.

**What happens next.** You see how each column was understood, and can correct it. A leaderboard
then compares learned metrics with plain ones, and any run can be watched and exported as code.

**Limits.** {limits.MAX_BYTES // 10**6:,} MB ({limits.MAX_UNPACKED // 10**6:,} MB unpacked),
{limits.MAX_ROWS:,} rows, {limits.MAX_CELLS:,} cells, and {limits.MAX_FEATURES:,} features if
they are sparse.

**Privacy.** The file goes to the machine that runs mlviz, where only you can reach it. It is held
in memory, and forgotten about a minute after you close or reload this tab."""
)
