"""Where a broker is, and how to log in."""

import os
import ssl
from dataclasses import dataclass, field
from functools import cache
from typing import Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from tipoff_broker.errors import InputError
from tipoff_broker.folder import expanded

PASSWORD_VARIABLE = "TIPOFF_BROKER_PASSWORD"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_FORM = (
    "the broker's URL must have the form mqtt://[USER[:PASSWORD]@]HOST[:PORT], or mqtts:// for TLS with an"
    " optional ?ca=FILE; in a password, write / ? # and % as %2F %3F %23 and %25"
)
_MQTT_STRING_BYTES = 65_535


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool = False
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca: str | None = None
    """A file of certificates to trust in place of the system's."""

    @classmethod
    def parse(cls, url: str) -> Self:
        """A password that the URL lacks comes from the environment, which other users cannot list."""
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            port, query = parts.port, dict(parse_qsl(parts.query, strict_parsing=True))
        except ValueError:  # The URL may hold a password, so no message repeats it.
            raise InputError(_FORM) from None
        tls = parts.scheme == "mqtts"
        stray = parts.path.strip("/") or parts.fragment or query.keys() - ({"ca"} if tls else set())
        nameless = parts.password and not parts.username  # MQTT 3.1.1 sends no password without a name.
        if parts.scheme not in _PORTS or not parts.hostname or port == 0 or stray or nameless:
            raise InputError(_FORM)
        username = unquote(parts.username) if parts.username else None
        password = unquote(parts.password) if parts.password else os.environ.get(PASSWORD_VARIABLE)
        if any(len(os.fsencode(part or "")) > _MQTT_STRING_BYTES for part in (username, password)):
            raise InputError(f"MQTT allows a name or a password at most {_MQTT_STRING_BYTES:,} bytes")
        ca = str(expanded(query["ca"]).absolute()) if "ca" in query else None
        return cls(parts.hostname, port or _PORTS[parts.scheme], tls, username, password, ca)

    def __str__(self) -> str:
        """Safe to show and to store: it has no credentials."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"

    @property
    def secret_url(self) -> str:
        """The whole address, password included, as `parse` reads it."""
        login = ":".join(quote(part, safe="") for part in (self.username, self.password) if part)
        url = str(self).replace("://", f"://{login}@") if self.username else str(self)
        return f"{url}?{urlencode({'ca': self.ca})}" if self.ca else url

    @property
    def tls_context(self) -> ssl.SSLContext | None:
        return _context(self.ca) if self.tls else None


@cache
def _context(ca: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise InputError(f"cannot use the certificates in {ca}: {error.strerror}") from None
