"""Speaks first: raises alarms, keeps the incidents, and tells whoever is on call."""

from sava.core.events import Origin
from sava.core.incidents import WATCHDOG
from sava.services.agent import Agent

agent = Agent(WATCHDOG)
ORIGIN = Origin(WATCHDOG)
