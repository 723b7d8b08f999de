"""Reports are drawn by the same code as the plots in Telegram."""

from collections.abc import AsyncIterator

from sava.commands.site import Site
from sava.core.reply import Plot
from sava.core.reports import Painter
from sava.ui.plots import picture
from sava.wiring.assembly import provides


class _Matplotlib:
    async def svg(self, plot: Plot) -> bytes:
        return await picture(plot, "svg")


@provides(Painter)
async def _painter(site: Site) -> AsyncIterator[Painter]:
    yield _Matplotlib()
