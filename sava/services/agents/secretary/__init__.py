"""Keeps the logbook and the shift summary."""

from sava.services.agent import Agent

agent = Agent("secretary")
