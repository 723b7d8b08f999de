"""Reads the machine, proposes changes, and alone writes to it."""

from sava.services.agent import Agent

agent = Agent("controller")
