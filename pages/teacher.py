"""The teacher's view of a class."""

from mlviz.ui.classroom import teacher

teacher.show(
    """## Run a class from your laptop

This server holds no class, so everyone works on the exercises alone. To hold one:

```text
mlviz class serve --host 0.0.0.0
```

It prints a link for the students, and a secret one to this page. Here you then get a QR code, live
progress, who is stuck, the commonest mistakes and a gradebook. It needs no internet, only a network
that you share.

For homework, students save an answer file under *Exercises*, and `mlviz grade FILES` marks them.
`mlviz class copy FOLDER` gives you the lab and the lessons as files to edit.

Anyone with mlviz can compute the answers, so this is **for practice, not for examinations**."""
)
