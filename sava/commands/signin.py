"""One-time codes, sessions and tokens. The shelf holds only their hashes."""

import hmac
import re
import secrets
from contextlib import suppress
from datetime import timedelta

from sava.commands.site import Site
from sava.core.events import SYSTEM, Origin
from sava.core.people import PEOPLE, Role, Via, require_role
from sava.core.ports import Conflict, Shelf
from sava.core.signin import JOINED, AccessGranted, AccessRevoked, Grant, Pass, PassKind, SignInSettings
from sava.core.values import Refused, Value, digest

# Crockford's base 32, which has no look-alikes. Ten letters are 50 bits.
LETTERS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
MISREAD = str.maketrans("OIL", "011", "- \t\r\n")
SECRET = re.compile(r"sava_([0-9a-f]{12})_[0-9a-f]{48}")


class _Kept(Value):
    held: Pass
    hash: str


async def grant(site: Site, name: str, lasts: timedelta | None, *, by: str, personal: bool) -> Grant:
    require_role(await site.state(PEOPLE), name, Role.KNOWLEDGE)
    joined, expires_at = (await site.state(JOINED))[name], site.now() + lasts if lasts else None
    return Grant(name=name, joined=joined, personal=personal, issued_by=by, expires_at=expires_at)


async def holds(site: Site, given: Grant) -> bool:
    expired = given.expires_at is not None and site.now() >= given.expires_at
    return not expired and (await site.state(JOINED)).get(given.name) == given.joined


async def _unspent(site: Site, shelved: bytes) -> Grant | None:
    """What a code stands for, while it works. A used one is shelved empty."""
    given = Grant.model_validate_json(shelved) if shelved else None
    return given if given and await holds(site, given) else None


async def issue_code(site: Site, name: str, *, by: str | None = None, personal: bool = True) -> str:
    """A code that signs `name` in, once. `by` is who asked for it, if not that person."""
    shelf, lasts = await site.port(Shelf), timedelta(minutes=site.settings[SignInSettings].code_minutes)
    given = await grant(site, name, lasts, by=by or name, personal=personal)
    for key in await shelf.keys("code"):
        if (old := await shelf.get(key)) and not await _unspent(site, old.value):
            await shelf.delete(key)
    code = "".join(secrets.choice(LETTERS) for _ in range(10))
    await shelf.put(f"code.{digest(code)}", given.model_dump_json().encode())
    return f"{code[:5]}-{code[5:]}"


async def redeem_code(site: Site, code: str, via: Via) -> tuple[str, Pass] | None:
    """Exchange a code for a session's secret. Of two tries at once, one wins."""
    shelf, key = await site.port(Shelf), f"code.{digest(code.upper().translate(MISREAD))}"
    if (item := await shelf.get(key)) and (given := await _unspent(site, item.value)):
        with suppress(Conflict):
            await shelf.put(key, b"", after=item.revision)
            until = site.now() + timedelta(hours=site.settings[SignInSettings].session_hours)
            return await issue_pass(site, given.model_copy(update={"expires_at": until}), "session", via)
    return None


async def issue_pass(site: Site, given: Grant, kind: PassKind, via: Via, label: str = "") -> tuple[str, Pass]:
    held = Pass(**dict(given), id=secrets.token_hex(6), kind=kind, via=via, label=label, issued_at=site.now())
    granted = AccessGranted.model_validate(held.model_dump(include=set(AccessGranted.model_fields)))
    await site.log.append(granted, Origin(held.name if kind == "session" else held.issued_by))
    secret = f"sava_{held.id}_{secrets.token_hex(24)}"
    kept = _Kept(held=held, hash=digest(secret))
    await (await site.port(Shelf)).put(f"pass.{held.id}", kept.model_dump_json().encode())
    return secret, held


async def _load(site: Site, key: str) -> _Kept | None:
    item = await (await site.port(Shelf)).get(key)
    kept = _Kept.model_validate_json(item.value) if item else None
    return kept if kept and await holds(site, kept.held) else None


async def recognise(site: Site, secret: str) -> Pass | None:
    """Asks the shelf every time, so that a revocation holds at once in every process."""
    kept = await _load(site, f"pass.{found[1]}") if (found := SECRET.fullmatch(secret)) else None
    return kept.held if kept and hmac.compare_digest(kept.hash, digest(secret)) else None


async def passes(site: Site) -> list[Pass]:
    """Those that still work. The rest are dropped on the way."""
    shelf, found = await site.port(Shelf), []
    for key in await shelf.keys("pass"):
        if kept := await _load(site, key):
            found.append(kept.held)
        else:
            await shelf.delete(key)
    return sorted(found, key=lambda held: held.issued_at)


async def revoke(site: Site, id: str, origin: Origin = SYSTEM, *, only_of: str | None = None) -> None:
    kept = await _load(site, f"pass.{id}") if re.fullmatch("[0-9a-f]{12}", id) else None
    if kept is None or only_of not in (None, kept.held.name):
        raise Refused("no_such_token", en=f"There is no token or session {id}.", ru=f"Токена или сеанса {id} нет.")
    await (await site.port(Shelf)).delete(f"pass.{id}")
    await site.once(AccessRevoked(id=id, name=kept.held.name), origin)
