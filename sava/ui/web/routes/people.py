"""People and their roles."""

from litestar import delete, get, post, put

from sava.core.events import SYSTEM
from sava.core.people import PEOPLE, Name, Role, decide_add, decide_remove, decide_role
from sava.core.values import Value
from sava.ui.web.access import Caller, door_of, gateway_of, site_of


class Person(Value):
    name: Name
    role: Role


@get("/api/people", role=Role.ADMIN)
async def list_people(request: Caller) -> list[Person]:
    """Everyone who is registered."""
    return [Person(name=name, role=role) for name, role in sorted((await site_of(request).state(PEOPLE)).items())]


@post("/api/people", role=Role.ADMIN, status_code=200)
async def add_person(request: Caller, data: Person) -> Person:
    """Register a person."""
    site = site_of(request)
    reserved = (SYSTEM.actor, *site.registry.agents)
    async with gateway_of(request).acting(request.user, Role.ADMIN, "people") as origin:
        await site.decide(PEOPLE, lambda people: decide_add(people, data.name, data.role, reserved), origin)
    return data


@put("/api/people", role=Role.ADMIN)
async def change_role(request: Caller, data: Person) -> Person:
    """Change a person's role. It holds from their next request."""
    owner = door_of(request).owner.name
    async with gateway_of(request).acting(request.user, Role.ADMIN, "people") as origin:
        await site_of(request).decide(PEOPLE, lambda people: decide_role(people, data.name, data.role, owner), origin)
    return data


@delete("/api/people", role=Role.ADMIN)
async def remove_person(request: Caller, name: str) -> None:
    """Remove a person, and with them their codes, sessions and tokens."""
    owner = door_of(request).owner.name
    async with gateway_of(request).acting(request.user, Role.ADMIN, "people") as origin:
        await site_of(request).decide(PEOPLE, lambda people: decide_remove(people, name, owner), origin)


routes = [list_people, add_person, change_role, remove_person]
