"""One module or folder per agent. Each is found by being here."""
