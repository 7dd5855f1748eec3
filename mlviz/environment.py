"""The environment variables that name a course's files, so that child processes find them too."""

LESSONS = "MLVIZ_LESSONS"  # a folder
ASSIGNMENT = "MLVIZ_ASSIGNMENT"
OWN_METHOD = "MLVIZ_OWN_METHOD"  # read once, when the methods are first imported
