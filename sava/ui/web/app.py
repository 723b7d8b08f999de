"""The Litestar application."""

import importlib
import pkgutil
from importlib.metadata import version
from typing import Any

from litestar import Litestar, Response
from litestar.datastructures import State
from litestar.exceptions import HTTPException
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import Components, SecurityScheme
from litestar.plugins.pydantic import PydanticPlugin

from sava.core.people import Identity
from sava.core.values import Refused, Trouble
from sava.ui.gateway import Gateway
from sava.ui.glance import Glance
from sava.ui.web import routes
from sava.ui.web.access import Door, guard
from sava.ui.web.reference import ReferencePage

LARGEST_BODY_BYTES = 2**20  # routes that take files raise it for themselves


def _trouble(_: Any, trouble: Trouble) -> Response[dict[str, str]]:
    problem = trouble.problem
    status = 403 if problem.code == "role" else 409 if isinstance(trouble, Refused) else 503
    return Response({"error": problem.en, "error_ru": problem.ru, "code": problem.code}, status_code=status)


def _bad_request(_: Any, error: HTTPException) -> Response[dict[str, str]]:
    causes = [f"{item.get('key')}: {item['message']}" for item in error.extra or () if isinstance(item, dict)]
    body = {"error": "; ".join(causes) or error.detail, "code": "http"}
    return Response(body, status_code=error.status_code, headers=error.headers)


def create_app(gateway: Gateway, owner: Identity, owner_token: str) -> Litestar:
    modules = (importlib.import_module(f"{routes.__name__}.{m.name}") for m in pkgutil.iter_modules(routes.__path__))
    return Litestar(
        [handler for module in modules for handler in module.routes],
        guards=[guard],
        state=State(
            {
                "gateway": gateway,
                "site": gateway.site,
                "door": Door(gateway.site, owner, owner_token),
                "glance": Glance(gateway),
                "closing": False,
            }
        ),
        exception_handlers={Trouble: _trouble, HTTPException: _bad_request},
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
