"""RFC 3161 timestamps. A request sends nothing but a hash."""

import base64
import hashlib
from http.client import HTTPException
from pathlib import Path
from ssl import SSLError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import rfc3161_client as client
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from pyasn1.codec.der import decoder, encoder
from pyasn1.error import PyAsn1Error
from pyasn1_modules import rfc3161, rfc5652

from reporter.errors import InputError
from reporter.protocol.history import Entry, Lock, utc_text

_TIMEOUT_SECONDS = 30
_LARGEST_RESPONSE = 1_000_000
_GRANTED, _GRANTED_WITH_CHANGES = 0, 1
_UNTRUSTED_SITE = (
    "there is no trusted connection to the site; an intermediate certificate may be missing"
)
_UNTRUSTED_SIGNER = (
    "its signature cannot be traced to the certificate given. Either that is not this authority's "
    "root, or an intermediate certificate may be missing: add the authority's to the same PEM file"
)


def add_timestamp(lock: Lock, url: str) -> Lock:
    """Have an authority certify the history so far. It is sent a hash and nothing else."""
    message = str(lock.head).encode()
    builder = client.TimestampRequestBuilder().data(message).cert_request(cert_request=True)
    query = builder.hash_algorithm(client.HashAlgorithm.SHA256).nonce(nonce=True).build()
    try:
        address = urlsplit(url)
        if address.scheme not in ("http", "https"):
            raise ValueError("the address must start with http:// or https://")
        request = Request(url, query.as_bytes(), {"Content-Type": "application/timestamp-query"})
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as reply:
            content = _as_strict_grant(reply.read(_LARGEST_RESPONSE))
        response = client.decode_timestamp_response(content)
        answered = (response.tst_info.message_imprint.message, response.tst_info.nonce)
        if answered != (hashlib.sha256(message).digest(), query.nonce):
            raise ValueError("the reply is for another request")
    except (OSError, ValueError, HTTPException) as error:
        is_untrusted = isinstance(getattr(error, "reason", None), SSLError)
        cause = _UNTRUSTED_SITE if is_untrusted else error
        raise InputError(
            f"No timestamp was obtained ({cause}), and the lock was not changed. "
            "Check the address, or leave out --timestamp."
        ) from None
    time, token = utc_text(response.tst_info.gen_time), base64.b64encode(content).decode()
    return lock.append("timestamped", authority=address.hostname, certified_time=time, token=token)


def _as_strict_grant(content: bytes) -> bytes:
    """Sort a reply's certificates and give it a status of 0, as the verifier demands.

    Both lie outside the signature.
    """
    try:
        response, _ = decoder.decode(content, asn1Spec=rfc3161.TimeStampResp())
        if response["status"]["status"] not in (_GRANTED, _GRANTED_WITH_CHANGES):
            raise ValueError("the authority declined the request")
        token = response["timeStampToken"]
        signed, _ = decoder.decode(token["content"], asn1Spec=rfc5652.SignedData())
        response["status"]["status"], token["content"] = _GRANTED, encoder.encode(signed)
        return bytes(encoder.encode(response))
    except PyAsn1Error:
        raise ValueError("the reply is not a timestamp") from None


def read_certificates(path: Path) -> list[bytes]:
    """The certificates in a PEM file, each as DER."""
    try:
        found = x509.load_pem_x509_certificates(path.read_bytes())
        return [each.public_bytes(Encoding.DER) for each in found]
    except ValueError:
        raise InputError(f"{path.name}: give the authority's root certificate as PEM.") from None


def timestamp_fault(entry: Entry, roots: list[bytes]) -> str | None:
    """Why the entry's token is not to be trusted, or None if it is."""
    message = str(entry.previous).encode()
    try:
        response = client.decode_timestamp_response(base64.b64decode(entry.token or ""))
        if response.tst_info.message_imprint.message != hashlib.sha256(message).digest():
            return "it was issued for another history"
        trusted = list(map(x509.load_der_x509_certificate, roots))
        client.VerifierBuilder(roots=trusted).build().verify_message(response, message)
    except client.VerificationError:
        return _UNTRUSTED_SIGNER
    except ValueError:
        return "its token cannot be read"
    if utc_text(response.tst_info.gen_time) != entry.certified_time:
        return "the time in the history is not the time in the token"
    return None
