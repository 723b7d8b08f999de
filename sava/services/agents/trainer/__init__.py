"""Practice on a private twin: scenarios, hints, the debrief, and each trainee's progress."""

from sava.services.agent import Agent

agent = Agent("trainer")
