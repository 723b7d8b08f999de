"""What `sava doctor` says of history's sources."""

from sava.commands.doctor import check
from sava.commands.recorded import recorded
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.history import Archive, ArchiverSettings, RecorderSettings
from sava.core.values import Failed


@check("archiver")
async def check_archiver(site: Site) -> str | None:
    if not site.settings[ArchiverSettings].url:
        return None
    names, now_s = list((await site.state(CATALOGUE)).channels), site.now().timestamp()
    tried = names[:: len(names) // 20 + 1]
    traces = await (await site.port(Archive)).read(tried or ["SAVA:check"], now_s - 1, now_s)
    if not (known := sum(trace.known for trace in traces)) and tried:
        en = f"It has none of {len(tried)} catalogued channels: is [archiver] url its retrieval server?"
        raise Failed("archiver", en=en, ru="В архиваторе нет каналов из каталога: проверьте [archiver] url.")
    return f"It has {known} of {len(tried)} channels tried." if tried else "It answers; the catalogue is empty."


@check("recorder")
async def check_recorder(site: Site) -> str | None:
    keep = site.settings[RecorderSettings]
    if not keep.enabled:
        return None
    count = len(await recorded(site))
    if count >= keep.most_channels:
        en = f"It has reached {count} channels and leaves out the rest: raise [recorder] most_channels."
        raise Failed("recorder_full", en=en, ru="Достигнут предел [recorder] most_channels.")
    return f"{count} channels, kept for {keep.keep_days:g} days or until they fill {keep.keep_gb:g} GB."
