"""Turns words into calls, and their results into one reply."""

from sava.services.agent import Agent

agent = Agent("router")
