"""What mlviz tells a user about their input."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and is fit to show as it is."""


class UnscorableSplit(InputError):
    """This split leaves nothing to learn from or to score. Another seed may do."""


class TooFewMarks(InputError):
    """The given pairs and triplets are not yet of the kinds that a method needs."""


class DataNote(UserWarning):
    """Something about the data that did not stop the fit, but that the user should know."""
