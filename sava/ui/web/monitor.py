"""What each process of a cluster serves on a port of its own: its checks and its metrics."""

from litestar import Litestar
from litestar.datastructures import State

from sava.commands.site import Site
from sava.ui.web.routes.health import healthz, readyz
from sava.ui.web.routes.status import metrics


def monitor_app(site: Site) -> Litestar:
    return Litestar([healthz, readyz, metrics], state=State({"site": site}), logging_config=None, openapi_config=None)
