"""Counting what this process has recorded. Each event is appended once, so sums over all processes are exact."""

from prometheus_client import Counter

from sava.core.events import Event
from sava.core.model import ModelCalled
from sava.core.people import RequestRefused
from sava.core.runs import EnvelopeVoided, WriteApplied, WriteFailed, WriteOutcomeUnknown
from sava.core.turns import ToolRefused

WRITES = Counter("sava_writes", "Caputs, by what came of them.", ["outcome"])
REFUSALS = Counter("sava_refusals", "Refused requests, tool calls and runs, by reason.", ["code"])
TOKENS = Counter("sava_model_tokens", "The language model's tokens, as its server counts them.", ["kind"])
MODEL_FAILURES = Counter("sava_model_failures", "Calls that the language model did not answer.")
# Made now, because `increase` can't see a series whose first value is already 1.
_WRITES_OF: dict[type[Event], Counter] = {
    WriteApplied: WRITES.labels("applied"),
    WriteFailed: WRITES.labels("failed"),
    WriteOutcomeUnknown: WRITES.labels("unknown"),
}


def count(event: Event) -> None:
    if writes := _WRITES_OF.get(type(event)):
        writes.inc()
    elif isinstance(event, RequestRefused | ToolRefused | EnvelopeVoided) and event.problem:
        REFUSALS.labels(event.problem.code).inc()
    elif isinstance(event, ModelCalled) and event.completion:
        TOKENS.labels("prompt").inc(max(0, event.completion.prompt_tokens))
        TOKENS.labels("answer").inc(max(0, event.completion.answer_tokens))
    elif isinstance(event, ModelCalled):
        MODEL_FAILURES.inc()
