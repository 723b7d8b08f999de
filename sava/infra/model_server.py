"""An OpenAI-compatible server. Whatever it sends is taken as untyped JSON: local servers bend the format."""

import base64
import json
import re
from collections.abc import Awaitable, Sequence
from typing import Any

import openai

from sava.core.model import Asked, Completion, Message, ModelSettings
from sava.core.values import Failed

LONGEST_ANSWER, MOST_CALLS = 20_000, 50
_THOUGHTS = re.compile(r"^.*</think>|<think>.*", re.DOTALL)


class ModelServer:
    def __init__(self, settings: ModelSettings) -> None:
        self._name, room = settings.name, settings.room_for_answer
        # Ollama and older llama.cpp ignore `max_completion_tokens`, so it can't be sent to every server.
        self._sampling = (
            {"max_completion_tokens": room} if settings.openai_reasoning else {"max_tokens": room, "temperature": 0}
        )
        # No key, proxy or redirect from elsewhere: the configured address is the only place that a request goes.
        direct = openai.DefaultAsyncHttpxClient(trust_env=False, follow_redirects=False)
        key = settings.api_key or "none"
        self._client = openai.AsyncOpenAI(base_url=settings.url, api_key=key, max_retries=0, http_client=direct)
        # These import their parts at first use, which must not happen on the event loop.
        self._models = self._client.models.with_raw_response
        self._chat = self._client.chat.completions.with_raw_response

    async def close(self) -> None:
        await self._client.close()

    async def names(self) -> list[str]:
        try:
            return [str(model["id"]) for model in (await _json(self._models.list()))["data"]]
        except (LookupError, TypeError):
            raise _nonsense() from None

    async def complete(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]]) -> Completion:
        if not self._name:
            if len(names := await self.names()) != 1:
                raise Failed("model_name", en="its name is not set", ru="не задано её имя")
            self._name = names[0]
        body: dict[str, Any] = {"model": self._name, "messages": _wire(messages), **self._sampling}
        body |= {"tools": list(tools)} if tools else {}
        answer = await _json(self._chat.create(**body))
        try:
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            calls = choice["message"].get("tool_calls") or []
            return Completion(
                text=_storable(_THOUGHTS.sub("", (choice["message"].get("content") or "")[:LONGEST_ANSWER]).strip()),
                calls=tuple(_asked(call["function"]) for call in calls[:MOST_CALLS]),
                cut_short=choice.get("finish_reason") == "length" or len(calls) > MOST_CALLS,
                prompt_tokens=usage.get("prompt_tokens") or 0,
                answer_tokens=usage.get("completion_tokens") or 0,
            )
        except (LookupError, TypeError, AttributeError, ValueError):
            raise _complaint(str(answer)) or _nonsense() from None


def _asked(function: dict[str, Any]) -> Asked:
    arguments = function.get("arguments") or "{}"
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return Asked(tool=_storable(function["name"][:100]), arguments=_storable(text[: LONGEST_ANSWER // 4]))


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "")


def _wire(messages: Sequence[Message]) -> list[dict[str, Any]]:
    sent: list[dict[str, Any]] = []
    for message in messages:
        if sent and sent[-1]["role"] == message.role == "user":  # many chat templates refuse two in a row
            message = message._replace(text=f"{sent.pop()['content']}\n\n{message.text}")
        entry: dict[str, Any] = {"role": message.role, "content": message.text}
        if image := message.image:
            url = f"data:{image.media_type};base64,{base64.b64encode(image.content).decode()}"
            entry["content"] = [
                {"type": "text", "text": message.text},
                {"type": "image_url", "image_url": {"url": url}},
            ]
        if message.calls:
            entry["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": asked.tool, "arguments": asked.arguments}}
                for id, asked in message.calls
            ]
        sent.append(entry | ({"tool_call_id": message.answers} if message.answers else {}))
    return sent


async def _json(request: Awaitable[Any]) -> Any:
    """The server's own words stay out of errors, and so out of the log: they may repeat the key."""
    try:
        return json.loads((await request).content)
    except openai.APIConnectionError:
        raise Failed("model_down", en="its server does not answer", ru="её сервер не отвечает") from None
    except (openai.AuthenticationError, openai.PermissionDeniedError):
        raise Failed("model_key", en="its server refuses the key", ru="её сервер не принимает ключ") from None
    except openai.APIStatusError as error:
        status = error.status_code
        other = Failed("model_error", en=f"its server answered {status}", ru=f"её сервер ответил {status}")
        raise _complaint(error.response.text) or other from None
    except (ValueError, RecursionError):
        raise _nonsense() from None


def _complaint(body: str) -> Failed | None:
    """What a setting can mend, in the words of llama.cpp, vLLM and OpenAI."""
    if re.search("exceed_context_size|maximum context length|context_length_exceeded", body):
        return Failed("model_window", en="its window is smaller than configured", ru="её окно меньше заданного")
    if re.search("unsupported_(?:parameter|value)", body):
        return Failed("model_parameter", en="its server refuses a parameter", ru="её сервер не принимает параметр")
    return None


def _nonsense() -> Failed:
    return Failed("model_nonsense", en="its answer is unreadable", ru="её ответ не читается")
