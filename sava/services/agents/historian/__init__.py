"""Records channels, tells their past, and checks the machine's health."""

from sava.services.agent import Agent

agent = Agent("historian")
