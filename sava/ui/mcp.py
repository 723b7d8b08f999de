"""The registry's tools over the Model Context Protocol, for one request of one outside agent."""

from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError

from sava.commands.sealed import unsealed
from sava.core.people import Identity, Role
from sava.core.registry import ToolSpec
from sava.core.reply import Reply, ToolCall, say
from sava.core.values import Refused, Trouble, first_cause
from sava.ui.gateway import Ask, Gateway

INSTRUCTIONS = (
    "SAVA reads an accelerator, its history, logbook and documents. Look channel names up with FindChannels. "
    "No tool writes to the machine: a writing tool makes a proposal, which a person confirms or rejects in SAVA. "
    "ProposalOutcome tells what became of it."
)
ONLY_PROPOSES = " It only proposes; a person confirms in SAVA."


async def serve(gateway: Gateway, who: Identity, role: Role, scope: Any, receive: Any, send: Any) -> None:
    """Nothing is kept between requests, so a revoked token or a lowered role takes effect at once."""

    async def list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(t) for t in gateway.site.registry.tools_for(role) if t.for_model])

    async def call_tool(_: Any, asked: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            return _result(await unsealed(gateway.site, await gateway.ask(who, _ask(asked))))
        except Trouble as trouble:
            return _result(say(trouble.problem.en, problem=trouble.problem))

    server = Server(
        "sava", version=version("sava"), instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True, max_request_body_size=2**20)
    async with manager.run():
        await manager.handle_request(scope, receive, send)


def _ask(asked: types.CallToolRequestParams) -> Ask:
    try:
        return Ask(call=ToolCall(tool=asked.name, args=asked.arguments or {}), aside=True, lang="en")
    except ValidationError as error:
        cause = first_cause(error)
        raise Refused("bad_arguments", en=f"Bad {cause}.", ru=f"Неверный {cause}.") from None


def _tool(tool: ToolSpec) -> types.Tool:
    summary = tool.summary + (ONLY_PROPOSES if tool.writes else "")
    return types.Tool(name=tool.name, description=summary, input_schema=tool.schema)


def _result(reply: Reply) -> types.CallToolResult:
    facts = reply.model_dump(mode="json", exclude={"blocks", "offers", "calls", "text"})
    return types.CallToolResult(
        content=[types.TextContent(text=reply.text)], structured_content=facts, is_error=reply.problem is not None
    )
