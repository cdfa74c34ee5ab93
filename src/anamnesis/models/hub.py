"""Published models: fetched once, at a pinned revision, into the standard Hugging Face cache."""

import logging
import os
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anamnesis.downloads import may_download
from anamnesis.errors import ModelUnavailable

CONNECT_SECONDS = 3
"""With the command's start, a missing network is then reported within five."""


@dataclass(frozen=True)
class Published:
    repository: str
    revision: str
    weights: str
    megabytes: int

    def file(self, name: str) -> Path:
        """Looking in the cache first spares a network call and the hub client's slow import."""
        cached = self._cached(name)
        if not (cached.is_file() or may_download.get()):
            raise ModelUnavailable(f"The model {self.repository} is not downloaded yet.")
        return cached if cached.is_file() else self._download(name)

    def damaged(self) -> ModelUnavailable:
        folder = self._cached("").parent.parent
        return ModelUnavailable(
            f"The model {self.repository} does not load. "
            f"Delete {folder} and it will be downloaded again."
        )

    def _cached(self, name: str) -> Path:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub.constants import HF_HUB_CACHE

        folder = "models--" + self.repository.replace("/", "--")
        return Path(HF_HUB_CACHE, folder, "snapshots", self.revision, name)

    def _download(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        class Bar(tqdm):  # type: ignore[misc]
            def __init__(self, **options: Any) -> None:
                options.pop("name", None)
                quiet = not sys.stderr.isatty()
                super().__init__(**options | {"disable": quiet, "leave": False})

        # The client logs each retry; the error below says all that a person needs.
        logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
        try:
            _require_network()
            return Path(
                hf_hub_download(
                    self.repository, name, revision=self.revision, token=False, tqdm_class=Bar
                )
            )
        except Exception as error:  # The client's failures share no narrower base.
            cause = getattr(error, "strerror", None) or "the hub could not be reached"
            raise ModelUnavailable(
                f"Could not download the model {self.repository} ({self.megabytes} MB): {cause}. "
                "First use needs a network connection to huggingface.co and room on the disk; "
                "check both and run the command again."
            ) from error


def _require_network() -> None:
    """The hub's client would try for 23 seconds or more before it gave up."""
    import httpx2
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        return
    is_patient = "HF_HUB_ETAG_TIMEOUT" in os.environ
    seconds = constants.HF_HUB_ETAG_TIMEOUT if is_patient else CONNECT_SECONDS
    is_reached = False

    def knock() -> None:
        nonlocal is_reached
        try:
            httpx2.head(constants.ENDPOINT, timeout=httpx2.Timeout(seconds, read=1))
            is_reached = True
        except Exception as error:  # Any other failure is for the download to meet, or get past.
            no_route = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
            is_reached = not isinstance(error, no_route)

    # In a thread, since no time-out covers the look-up of the name.
    thread = threading.Thread(target=knock, daemon=True)
    thread.start()
    thread.join(seconds)
    if not is_reached:
        raise ConnectionError
