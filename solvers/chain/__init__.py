"""A method as a list of stages, and the wrappers that fit it to a whole data set."""
