"""What a new installation begins with."""

import asyncio
from typing import Any

from tzlocal import get_localzone_name

from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE, Channel, ChannelsImported
from sava.core.events import SYSTEM, Event, Fold
from sava.core.facility import FACILITY, FacilityDescribed
from sava.core.people import PEOPLE, Role, RoleGranted
from sava.core.policy import POLICY, PolicyChanged
from sava.core.runs import MACHINE
from sava.core.talk import TALKS

# Loaded at start-up, so that the first request does not wait for them.
AT_HAND: tuple[Fold[Any], ...] = (PEOPLE, POLICY, FACILITY, CATALOGUE, MACHINE, TALKS)


async def furnish(site: Site, owner: str) -> None:
    """Each of these goes only on an empty subject, so whatever the staff have changed since stays."""
    zone = f'[facility]\ntimezone = "{get_localzone_name() or "UTC"}"\n'
    events: list[Event] = [FacilityDescribed(toml=zone)]
    if site.machine != "real":
        from sava.digital_twin import facility as twin

        events = [
            FacilityDescribed(toml=twin.description().replace("[facility]\n", zone)),
            *ChannelsImported.of("twin", [Channel(**fields) for fields in twin.catalogue()]),
            PolicyChanged.model_validate({"policy": twin.policy()}),
        ]
    for event in events:
        await site.once(event, SYSTEM)
    await site.log.catch_up()
    await asyncio.gather(*map(site.mirror, AT_HAND))  # NATS searches a long log for each, and can do so at once
    if (await site.state(PEOPLE)).get(owner) != Role.ADMIN:
        await site.decide(PEOPLE, lambda _: RoleGranted(name=owner, role=Role.ADMIN), SYSTEM)
