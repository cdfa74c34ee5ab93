"""The providers that the settings name."""

from anamnesis.providers.llm import Llm
from anamnesis.providers.presets import Endpoint, endpoint
from anamnesis.settings import Settings, first_model


class Providers:
    """A role with no provider is None, or for the embedder a local one's name."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.reader, self.judge, self.chat = (
            None if name in (None, "local") else Llm(self.endpoint(str(name)))
            for name in (settings.reader, settings.judge, settings.chat or settings.reader)
        )

    def embedder_name(self, name: str) -> str:
        """With its URL, so that a store's messages go to no server but the one that was named."""
        url = self.endpoint(name).preset.url
        return f"{name} at {url}" if url else name

    def endpoint(self, name: str) -> Endpoint:
        settings, provider = self._settings, name.partition(":")[0]
        first = first_model(vars(settings)) or name
        unclaimed = settings.of_provider.get("", {}) if first.startswith(f"{provider}:") else {}
        own = {**unclaimed, **settings.of_provider.get(provider, {})}
        price = own.get("price") if name == first else None
        return endpoint(name, own.get("base_url"), price, own.get("context"))
