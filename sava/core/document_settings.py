"""Where documents come from, and how they are searched."""

from typing import Annotated

from pydantic import Field, SecretStr, StringConstraints

from sava.core.config import Setting

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
URL = r"^(https?://\S+)?$"
Key = Annotated[str, StringConstraints(pattern=r"^[\w~:.@-]+$")]


class DocumentSettings(Setting):
    key = "documents"
    folders: tuple[Annotated[str, StringConstraints(pattern="^/")], ...] = Field(
        default=(), description="Absolute paths of folders whose documents are kept in step."
    )
    folder_seconds: float = Field(default=30, gt=0, description="How often those folders are looked at.")
    sync_minutes: float = Field(default=30, gt=0, description="How often Confluence and Jira are asked for changes.")
    rewrite: bool = Field(default=False, description="Have the language model reword each question before the search.")
    rerank: bool = Field(default=False, description="Have a second local model reorder the best passages.")
    reranker: str = Field(
        default="cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", description="That model: a Hugging Face name or a folder."
    )


class EmbeddingSettings(Setting):
    key = "embeddings"
    model: str = Field(
        default=DEFAULT_MODEL,
        description="A Hugging Face name, a folder, or the endpoint's name for its model. Empty for keywords only.",
    )
    url: str = Field(default="", pattern=URL, description="An OpenAI-compatible base URL; empty to run the model here.")
    api_key: SecretStr = Field(default=SecretStr(""), description="The endpoint's key.")


class WeaviateSettings(Setting):
    key = "weaviate"
    url: str = Field(default="", pattern=URL, description="Weaviate's HTTP address; empty for the embedded index.")
    grpc_port: int = Field(default=50051, gt=0, le=65535, description="Its gRPC port, on the same host.")
    api_key: SecretStr = Field(default=SecretStr(""), description="Its API key.")
    collection: str = Field(
        default="Sava", pattern=r"^[A-Z][A-Za-z0-9]*$", description="How this installation's collections' names begin."
    )


class ConfluenceSettings(Setting):
    key = "confluence"
    url: str = Field(default="", pattern=URL, description="Such as https://lab.atlassian.net/wiki.")
    email: str = Field(default="", description="The account, on Cloud. Leave it empty on Data Center.")
    token: SecretStr = Field(
        default=SecretStr(""), description="An API token (Cloud) or a personal access token (Data Center)."
    )
    spaces: tuple[Key, ...] = Field(default=(), description="The keys of the spaces to read; no others are.")


class JiraSettings(Setting):
    key = "jira"
    url: str = Field(default="", pattern=URL, description="Such as https://lab.atlassian.net.")
    email: str = Field(default="", description="The account, on Cloud. Leave it empty on Data Center.")
    token: SecretStr = Field(
        default=SecretStr(""), description="An API token (Cloud) or a personal access token (Data Center)."
    )
    projects: tuple[Key, ...] = Field(default=(), description="The keys of the projects to read; no others are.")
