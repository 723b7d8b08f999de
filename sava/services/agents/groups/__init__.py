"""Answers tasks for each group whose present key this process holds."""

from sava.services.agent import Agent

agent = Agent("groups")
