"""Reading the user's Python: the text, parameters and closures of functions, and the fields of classes."""
