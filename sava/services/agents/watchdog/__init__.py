"""Speaks first: raises alarms, keeps the incidents, and tells whoever is on call."""

from sava.core.events import Origin
from sava.services.agent import Agent

agent = Agent("watchdog")
ORIGIN = Origin("watchdog")
