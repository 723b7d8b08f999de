"""SAVA: an assistant for the operators of an EPICS accelerator."""
