"""Refusing new work before the disk is full, so that what is under way can still be recorded."""

import shutil

from sava.commands.site import Site
from sava.core.runs import MACHINE
from sava.core.settings import DiskSettings
from sava.core.values import Failed


async def require_room(site: Site) -> None:
    free_mb, reserve_mb = shutil.disk_usage(site.home).free // 2**20, site.settings[DiskSettings].reserve_mb
    # During a run, the request may be Stop.
    if free_mb < reserve_mb and not (await site.state(MACHINE)).running:
        raise Failed(
            "disk_full",
            en=f"The disk is full ({free_mb} MB free, {reserve_mb} needed), so no new work is taken. Nothing is lost.",
            ru=f"Диск заполнен (свободно {free_mb} МБ, нужно {reserve_mb}), новые запросы не принимаются. Всё цело.",
        )
