"""Reading an operator's sentence without a language model."""
