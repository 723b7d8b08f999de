"""The analyst: the likely cause of each incident, a remedy, and whether it helped."""

from sava.services.agent import Agent

agent = Agent("analyst")
