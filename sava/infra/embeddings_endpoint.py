"""Embeddings from an OpenAI-compatible server."""

from collections.abc import Sequence

import httpx
import numpy as np

from sava.core.document_settings import EmbeddingSettings
from sava.core.values import Failed
from sava.corpus.meaning import Embedding
from sava.infra.bearer import bearer

BATCH = 32


class EndpointEmbedder:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self._model, self._http = settings.model, httpx.Client(base_url=settings.url, headers=bearer(settings.api_key))

    def __call__(self, texts: Sequence[str]) -> list[Embedding]:
        return [one for start in range(0, len(texts), BATCH) for one in self._batch(texts[start : start + BATCH])]

    def _batch(self, texts: Sequence[str]) -> list[Embedding]:
        try:
            body = {"model": self._model, "input": texts, "encoding_format": "float"}
            reply = self._http.post("embeddings", json=body, timeout=5 + 3 * len(texts)).raise_for_status().json()
            items = sorted(reply["data"], key=lambda item: item.get("index") or 0)  # some servers leave it out
            vectors = np.array([item["embedding"] for item in items], "f")
            if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
                raise ValueError("it did not give one vector for each text")
        except httpx.HTTPStatusError as error:
            raise _failed(f"HTTP {error.response.status_code}") from None
        except httpx.HTTPError as error:  # its words may quote the key
            raise _failed(type(error).__name__) from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise _failed(f"{error!r:.100}") from None
        return [Embedding(vector) for vector in vectors]


def _failed(cause: str) -> Failed:
    return Failed(
        "no_model",
        en=f"The embeddings endpoint failed ({cause}): check [embeddings] in settings.toml.",
        ru=f"Сервер эмбеддингов не ответил ({cause}): проверьте [embeddings] в settings.toml.",
    )
