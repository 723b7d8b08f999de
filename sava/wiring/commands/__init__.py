"""One module per command that works on the installation's folder and processes."""
