"""Identities, contact cards, and sealing. All the cryptography is here, and all of it is libsodium's."""

import base64
import hashlib
from dataclasses import dataclass

from nacl.exceptions import CryptoError
from nacl.public import Box
from nacl.signing import SigningKey, VerifyKey

from tipoff_broker.errors import InputError
from tipoff_peer.personal.links import checked_name

_CARD = "tipoff1:"
_KEY_BYTES = 32
_LONGEST_CARD = 400


@dataclass(frozen=True)
class Card:
    """A name and a public key. The key signs the name, so a card that was cut short or altered is refused."""

    key: bytes
    name: str
    text: str

    @classmethod
    def parse(cls, text: str) -> "Card":
        text = text.strip()
        if not text.startswith(_CARD) or len(text) > _LONGEST_CARD:
            raise InputError(f"a card is one line that starts with {_CARD!r}, from `tipoff peer card`")
        try:
            raw = base64.b64decode(text.removeprefix(_CARD) + "==", altchars="-_")
            key = VerifyKey(raw[:_KEY_BYTES])
            key.to_curve25519_public_key()
            label, _, name = key.verify(raw[_KEY_BYTES:]).decode().partition("\n")
        except (ValueError, CryptoError):
            label = name = ""
        if label != _CARD:
            raise InputError("this card is damaged or incomplete; ask for it again")
        return cls(raw[:_KEY_BYTES], checked_name(name), _card_text(raw))


def _card_text(raw: bytes) -> str:
    return _CARD + base64.urlsafe_b64encode(raw).decode().rstrip("=")


def new_identity(name: str) -> dict[str, str]:
    """The settings of a new home."""
    secret = SigningKey.generate()
    signed = secret.sign(f"{_CARD}\n{checked_name(name)}".encode())
    return {
        "name": name,
        "secret": bytes(secret).hex(),
        "card": _card_text(bytes(secret.verify_key) + signed),
    }


class Seal:
    """Between this user and one contact. The topic is signed too, so a message is good nowhere else."""

    def __init__(self, secret: str, their_key: bytes) -> None:
        self._mine, self._theirs = SigningKey(bytes.fromhex(secret)), VerifyKey(their_key)
        self._box = Box(self._mine.to_curve25519_private_key(), self._theirs.to_curve25519_public_key())
        self.pair = hashlib.blake2b(b"tipoff pair", key=self._box.shared_key(), digest_size=16).hexdigest()
        """Names the two in topics. Nobody else can work it out, even with both cards."""
        self.side = int(bytes(self._mine.verify_key) > their_key)

    def close(self, topic: str, text: bytes) -> bytes:
        return bytes(self._box.encrypt(self._mine.sign(topic.encode() + b"\n" + text)))

    def open(self, topic: str, sealed: bytes, *, own: bool) -> bytes | None:
        """None unless the contact sealed it for this topic; or, with `own`, this user did."""
        try:
            signed = (self._mine.verify_key if own else self._theirs).verify(self._box.decrypt(sealed))
        except CryptoError:
            return None
        label, _, text = signed.partition(b"\n")
        return text if label == topic.encode() else None
