"""A signer's key, and whether a certificate is to be trusted. Nothing is fetched."""

import asyncio
import os
import sys
from collections.abc import Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from getpass import getpass
from pathlib import Path
from typing import Any, TypeVar

from asn1crypto.x509 import Certificate
from pydantic import SecretStr
from pyhanko.sign.signers import SimpleSigner
from pyhanko_certvalidator import CertificateValidator, ValidationContext
from pyhanko_certvalidator.errors import PathBuildingError, PathError, ValidationError

from reporter.errors import InputError
from reporter.report.render.direction import printable
from reporter.workflow.signing.signed import Signature, clock_time

PASSWORD = "REPORTER_KEY_PASSWORD"
_SIGNING_USES = {"digital_signature", "non_repudiation"}
_CURVES = ("secp256r1", "secp384r1", "secp521r1")  # others need PDF 2.0, and so end PDF/A-2
_LEAST_RSA_BITS = 2048
_Result = TypeVar("_Result")


def awaited(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Run a coroutine in a thread of its own, since a notebook's thread already has a loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, work).result()


def holder(certificate: Certificate) -> str:
    """The name that a certificate gives, on one line."""
    return _name(certificate.subject)


def _name(name: Any) -> str:
    common = name.native.get("common_name")
    return printable(" ".join((common if isinstance(common, str) else name.human_friendly).split()))


def load_key(path: Path, password: SecretStr | None) -> SimpleSigner:
    """Open a PKCS #12 file, and refuse it unless it can sign now."""
    content = path.read_bytes()
    if not content.startswith(b"\x30"):  # every such file is an ASN.1 sequence
        raise InputError(f"{path}: give the key with its certificate as PKCS #12 (.p12 or .pfx).")
    signer = _opened(content, SecretStr("")) or _opened(content, password or _password_of(path))
    if not signer:
        raise InputError(
            f"{path} cannot be opened. Either the password is wrong, or it is not a PKCS #12 file "
            "with a key and its certificate."
        )
    key = signer.signing_cert.public_key
    is_rsa = key.algorithm == "rsa" and key.bit_size >= _LEAST_RSA_BITS
    if not (is_rsa or (key.algorithm == "ec" and key.curve[1] in _CURVES)):
        raise InputError(f"{path}: use RSA of 2,048 bits or more, or P-256, P-384 or P-521.")
    if fault := _unfitness(signer.signing_cert, datetime.now(UTC)):
        raise InputError(f"{path} cannot sign: {fault}.")
    return signer


def _password_of(path: Path) -> SecretStr:
    if PASSWORD in os.environ:
        return SecretStr(os.environ[PASSWORD])
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(f"{path} needs a password. Set {PASSWORD}, or sign in a terminal.")
    return SecretStr(getpass(f"Password of {path.name}: "))


def _opened(content: bytes, password: SecretStr) -> SimpleSigner | None:
    try:
        return SimpleSigner.load_pkcs12_data(
            content, (), os.fsencode(password.get_secret_value()) or None
        )
    except (ValueError, TypeError, AttributeError):  # the last two: no key, or no certificate
        return None  # not chained to our error: its frames hold the password


def _unfitness(certificate: Certificate, moment: datetime) -> str | None:
    if moment > certificate.not_valid_after:
        return f"its certificate expired on {clock_time(certificate.not_valid_after)}"
    if moment < certificate.not_valid_before:
        return f"its certificate is not valid until {clock_time(certificate.not_valid_before)}"
    if (uses := certificate.key_usage_value) and not _SIGNING_USES & uses.native:
        return "its certificate is not for signing documents"
    try:
        _ = certificate.subject.hashable, certificate.issuer.hashable
    except ValueError as error:  # as for Arabic and Latin letters in one name
        return f"its certificate has a name that cannot be checked ({error})"
    return None


def trust_fault(signature: Signature, roots: Iterable[bytes], moment: datetime) -> str | None:
    """Why the signer's certificate was not to be trusted at that moment, or None if it was."""
    own, *others = map(Certificate.load, signature.certificates)
    if fault := _unfitness(own, moment):
        return fault
    trusted = list(map(Certificate.load, roots))
    context = ValidationContext(trusted, moment=moment, allow_fetching=False)
    try:
        awaited(CertificateValidator(own, others, context).async_validate_path())
    except (PathError, ValidationError, ValueError) as error:
        if not (isinstance(error, PathBuildingError) or own.self_issued):
            return f"its certificate fails a check ({error})"
        return (
            f"its certificate, from “{_name(own.issuer)}”, cannot be traced to one that was "
            "given. Give the signers’ root and any intermediate certificate"
        )
    return None
