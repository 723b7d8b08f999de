"""What a caller, and the process's log, are told when a request goes wrong."""

import logging
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException, LitestarException
from litestar.types import ASGIApp, ExceptionHandlersMap, Receive, Scope, Send

from sava.core.values import Refused, Trouble

Answer = Response[dict[str, str]]
logger = logging.getLogger(__name__)


def _trouble(_: Any, trouble: Trouble) -> Answer:
    problem = trouble.problem
    status = 403 if problem.code == "role" else 409 if isinstance(trouble, Refused) else 503
    return Response({"error": problem.en, "error_ru": problem.ru, "code": problem.code}, status_code=status)


def _cause(item: dict[str, str]) -> str:
    if item.get("key") == "data":  # Litestar's name for the body
        return "The body must be a JSON object."
    message = item["message"].removeprefix("Value error, ")
    return f"{item['key']}: {message}" if item.get("key") else message


def _bad_request(_: Any, error: HTTPException) -> Answer:
    causes = [_cause(item) for item in error.extra or () if isinstance(item, dict)]
    body = {"error": "; ".join(causes) or error.detail, "code": "http"}
    return Response(body, status_code=error.status_code, headers=error.headers)


def _too_large(request: Request[Any, Any, Any], _: Exception) -> Answer:
    most_mb = (request.route_handler.resolve_request_max_body_size() or 0) // 2**20
    words = {"error": f"The request is over {most_mb} MB.", "error_ru": f"Запрос больше {most_mb} МБ."}
    return Response(words | {"code": "http"}, status_code=413)


def _too_deep(*_: Any) -> Answer:
    return Response({"error": "The request is nested too deeply.", "code": "http"}, status_code=400)


HANDLERS: ExceptionHandlersMap = {
    Trouble: _trouble,
    HTTPException: _bad_request,
    413: _too_large,
    RecursionError: _too_deep,
}


async def log_unexpected(error: Exception, scope: Scope) -> None:
    if not isinstance(error, Trouble | HTTPException | RecursionError):
        logger.error("%s failed", scope["path"], exc_info=error)


def _trouble_behind(error: BaseException | None) -> Trouble | None:
    if isinstance(error, BaseExceptionGroup):
        return _trouble_behind(error.exceptions[0]) if len(error.exceptions) == 1 else None
    if isinstance(error, LitestarException):
        return _trouble_behind(error.__cause__)
    return error if isinstance(error, Trouble) else None


def breaking_off(app: ASGIApp) -> ASGIApp:
    """A download whose source goes away is left unfinished, so that the caller can't take it for the whole."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except LitestarException as error:
            if (trouble := _trouble_behind(error)) is None:
                raise
            logger.warning("%s broke off: %s", scope["path"], trouble)

    return serve
