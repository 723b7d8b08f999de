"""The Litestar application."""

import importlib
import pkgutil
from importlib.metadata import version

from litestar import Litestar
from litestar.datastructures import State
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import Components, SecurityScheme
from litestar.plugins.pydantic import PydanticPlugin

from sava.core.people import Identity
from sava.ui.gateway import Gateway
from sava.ui.glance import Glance
from sava.ui.web import errors, routes
from sava.ui.web.access import Door, guard
from sava.ui.web.limits import LARGEST_BODY_BYTES, require_short_address
from sava.ui.web.reference import ReferencePage


def create_app(gateway: Gateway, owner: Identity, owner_token: str) -> Litestar:
    modules = (importlib.import_module(f"{routes.__name__}.{m.name}") for m in pkgutil.iter_modules(routes.__path__))
    return Litestar(
        [handler for module in modules for handler in module.routes],
        guards=[require_short_address, guard],
        state=State(
            {
                "gateway": gateway,
                "site": gateway.site,
                "door": Door(gateway.site, owner, owner_token),
                "glance": Glance(gateway),
                "closing": False,
            }
        ),
        exception_handlers=errors.HANDLERS,
        after_exception=[errors.log_unexpected],
        plugins=[PydanticPlugin(prefer_alias=True)],
        request_max_body_size=LARGEST_BODY_BYTES,
        logging_config=None,
        openapi_config=OpenAPIConfig(
            "SAVA",
            version("sava"),
            path="/schema",
            render_plugins=[ReferencePage()],
            components=Components(security_schemes={"token": SecurityScheme("http", scheme="bearer")}),
            security=[{"token": []}],
            use_handler_docstrings=True,
        ),
    )
