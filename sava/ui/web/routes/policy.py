"""The policy and the facility's description. Only an administrator changes them."""

import tomli_w
from litestar import get, post, put

from sava.core.config import Facility
from sava.core.facility import FACILITY, FacilityDescribed
from sava.core.people import Role
from sava.core.policy import POLICY, WriteRule, decide_load, decide_rule
from sava.core.values import Value
from sava.ui.web.access import Caller, gateway_of, site_of


class Toml(Value):
    toml: str


@get("/api/policy", role=Role.OBSERVER)
async def show_policy(request: Caller) -> dict[str, object]:
    """The policy in force, and why writing is blocked if it is."""
    rules = await site_of(request).state(POLICY)
    policy = rules.policy.model_dump(mode="json", exclude_defaults=True)
    return {"policy": policy, "toml": tomli_w.dumps({"read": rules.policy.read} | policy), "broken": rules.broken}


@put("/api/policy", role=Role.ADMIN)
async def load_policy(request: Caller, data: Toml) -> None:
    """Replace the policy. One with a mistake blocks all writing until a sound one is loaded."""
    site = site_of(request)
    async with gateway_of(request).acting(request.user, Role.ADMIN, "policy") as origin:
        await site.decide(POLICY, lambda _: decide_load(data.toml), origin)
        (await site.state(POLICY)).require_sound()


@post("/api/policy/rules", role=Role.ADMIN, status_code=200)
async def add_rule(request: Caller, data: WriteRule) -> None:
    """Add a rule for writing, in place of any with the same pattern."""
    async with gateway_of(request).acting(request.user, Role.ADMIN, "policy") as origin:
        await site_of(request).decide(POLICY, lambda rules: decide_rule(rules, data), origin)


@get("/api/facility", role=Role.OBSERVER)
async def show_facility(request: Caller) -> Toml:
    """The facility's description."""
    return Toml(toml=(await site_of(request).state(FACILITY)).toml)


@put("/api/facility", role=Role.ADMIN, request_max_body_size=4 * 2**20)
async def load_facility(request: Caller, data: Toml) -> None:
    """Replace the facility's description. One with a mistake changes nothing."""
    async with gateway_of(request).acting(request.user, Role.ADMIN, "facility") as origin:
        described = FacilityDescribed(toml=Facility.checked(data.toml).toml)
        await site_of(request).decide(FACILITY, lambda _: described, origin)


routes = [show_policy, load_policy, add_rule, show_facility, load_facility]
