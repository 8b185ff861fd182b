"""An embedding model for the dialog rails that needs no download."""

from nemoguardrails.embeddings.providers import register_embedding_provider
from nemoguardrails.embeddings.providers.base import EmbeddingModel


class Lengths(EmbeddingModel):  # type: ignore[misc]  # NeMo is not installed where types are checked
    engine_name = "lengths"

    def __init__(self, embedding_model: str, **_: object) -> None:
        self.model = embedding_model

    def encode(self, documents: list[str]) -> list[list[float]]:
        return [[1.0, float(len(text))] for text in documents]

    async def encode_async(self, documents: list[str]) -> list[list[float]]:
        return self.encode(documents)


def init(_app: object) -> None:
    """NeMo calls this for each instance."""


try:
    register_embedding_provider(Lengths, "lengths")
except ValueError:  # NeMo loads this file again for each instance
    pass
