"""What the proposals of all procedures share."""

import math
from collections.abc import Sequence
from dataclasses import replace

from sava.commands.calls import Call
from sava.commands.propose import propose
from sava.core.channels import Reading
from sava.core.drafts import Draft
from sava.core.reply import Reply
from sava.core.settings import ControlSettings
from sava.core.values import Refused


async def propose_timed(call: Call, draft: Draft, seconds: float, readings: Sequence[Reading] = ()) -> Reply:
    """A run ends where it stands when its envelope expires, so one that could not finish is not offered."""
    minutes, allowed = math.ceil(seconds / 60), call.site.settings[ControlSettings].proposal_minutes
    if 1.2 * seconds > 60 * allowed:
        raise Refused(
            "too_long",
            en=f"It would take about {minutes} min, and a proposal lasts {allowed:g}. "
            "Do it in parts, or raise [control] proposal_minutes.",
            ru=f"Это займёт около {minutes} мин, а предложение действует {allowed:g}. "
            "Разбейте работу на части или увеличьте [control] proposal_minutes.",
        )
    en, ru = (f"{minutes} min", f"{minutes} мин") if seconds > 90 else (f"{seconds + 1:.0f} s", f"{seconds + 1:.0f} с")
    details = (*draft.details, call.t(f"It takes about {en}.", f"Займёт около {ru}."))
    plan = draft.plan.model_copy(update={"duration_s": seconds})
    reply = await propose(call, replace(draft, plan=plan, details=details))
    return reply.model_copy(update={"readings": tuple(readings)})
