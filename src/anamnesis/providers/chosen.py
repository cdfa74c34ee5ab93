"""The providers that the settings name."""

from anamnesis.providers.llm import Llm, Meter
from anamnesis.providers.presets import Endpoint, endpoint
from anamnesis.settings import Settings


class Chosen:
    """A role with no provider is None, or for the embedder a local one's name."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        named = (settings.reader, settings.chat, settings.judge, settings.embedder)
        self._first = next((each for each in named if each and ":" in each), "")
        meter = Meter()
        self.reader, self.judge, self.chat = (
            None if name in (None, "local") else Llm(self._endpoint(str(name)), meter)
            for name in (settings.reader, settings.judge, settings.chat or settings.reader)
        )

    def embedder_name(self, name: str) -> str:
        """With its URL, so that a store's messages go to no server but the one that was named."""
        url = self._endpoint(name).preset.url
        return f"{name} at {url}" if url else name

    def _endpoint(self, name: str) -> Endpoint:
        settings, first = self._settings, self._first or name
        # The URL is one provider's, and another's key must not go there.
        if name.partition(":")[0] != first.partition(":")[0]:
            return endpoint(name)
        price = settings.price if name == first else None
        return endpoint(name, settings.base_url, price, settings.context)
