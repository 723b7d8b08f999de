"""The OpenAPI page. Litestar's own ones load scripts from the internet, which a control network does not have."""

import json
from html import escape
from typing import Any

from litestar.openapi.plugins import OpenAPIRenderPlugin


class ReferencePage(OpenAPIRenderPlugin):
    def __init__(self) -> None:
        super().__init__(path="/")

    def render(self, request: Any, openapi_schema: dict[str, Any]) -> bytes:
        def item(title: str, about: str, details: object) -> str:
            body = escape(json.dumps(details, indent=2, ensure_ascii=False, default=str))
            return f"<details><summary><b>{escape(title)}</b> {escape(about)}</summary><pre>{body}</pre></details>"

        operations = [
            item(f"{method.upper()} {path}", operation.get("description", ""), operation)
            for path, methods in openapi_schema["paths"].items()
            for method, operation in methods.items()
        ]
        schemas = [item(name, "", schema) for name, schema in openapi_schema["components"]["schemas"].items()]
        return (
            '<!doctype html><meta charset="utf-8"><title>SAVA API</title><h1>SAVA API</h1>'
            '<p>Send <code>Authorization: Bearer TOKEN</code>. <a href="/schema/openapi.json">openapi.json</a></p>'
            f"{''.join(operations)}<h2>Schemas</h2>{''.join(schemas)}"
        ).encode()
