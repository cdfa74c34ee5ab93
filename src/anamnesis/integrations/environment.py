"""The variables that a client must give the server, since clients pass on few of their own."""

import os
from collections.abc import Iterator, Mapping

from anamnesis.providers.presets import Endpoint
from anamnesis.providers.roles import Providers
from anamnesis.settings import VARIABLES, Settings, settings_under

_PLACES = (
    "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
    "IDENTITY_DATA_DIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "PGSSLROOTCERT", "NO_PROXY", "no_proxy",
)  # fmt: skip
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
_AWS_PLACES = (
    "AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE", "AWS_CA_BUNDLE",
)  # fmt: skip
_AWS_SECRETS = (
    "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
)  # fmt: skip
_GIVEN_AS_FLAGS = ("db", "user", "assistant")
_SETTINGS = tuple(VARIABLES[name] for name in VARIABLES if name not in _GIVEN_AS_FLAGS)


def for_server() -> dict[str, str]:
    """A key is passed on only if a setting names its provider."""
    names = [*_PLACES, *_PROXIES, *_SETTINGS]
    for endpoint in _endpoints(settings_under(os.environ)):
        if endpoint.preset.key_variable:
            names.append(endpoint.preset.key_variable)
        if endpoint.provider == "bedrock":
            names += [*_AWS_PLACES, *_AWS_SECRETS]
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def secrets_in(variables: Mapping[str, str]) -> list[str]:
    plain = (*_PLACES, *_AWS_PLACES, *_SETTINGS)
    # A proxy's URL is a secret only if it holds a password.
    open_proxies = [name for name in _PROXIES if "@" not in variables.get(name, "")]
    return [name for name in variables if name not in plain and name not in open_proxies]


def missing_keys(variables: Mapping[str, str]) -> list[str]:
    """Those that a server with these variables would need, and lack."""
    endpoints = _endpoints(settings_under(variables))
    needed = {str(each.preset.key_variable) for each in endpoints if each.needs_key}
    return sorted(name for name in needed if not variables.get(name))


def _endpoints(settings: Settings) -> Iterator[Endpoint]:
    """Without chat's, since a server on stdio does not chat."""
    providers = Providers(settings)
    for name in (settings.reader, settings.judge, settings.embedder):
        if name and ":" in name:
            yield providers.endpoint(name)
