"""One module per command that talks to a running installation."""
