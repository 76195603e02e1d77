"""Keys and certificates for the tests of signatures."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

PASSWORD = "pässword-of-the-tests"
_USES = (
    "digital_signature content_commitment key_encipherment data_encipherment key_agreement "
    "key_cert_sign crl_sign encipher_only decipher_only"
)


class Holder(NamedTuple):
    key: object
    certificate: x509.Certificate
    chain: tuple = ()

    def pem(self, path):
        path.write_bytes(self.certificate.public_bytes(serialization.Encoding.PEM))
        return path

    def p12(self, path, password=PASSWORD):
        lock = serialization.NoEncryption()
        if password:
            lock = serialization.BestAvailableEncryption(password.encode())
        path.write_bytes(pkcs12.serialize_key_and_certificates(None, *self, lock))
        return path


def issue(name, issuer=None, *, days=(-30, 30), use="digital_signature", key=None):
    """A holder whose certificate is valid between those days from now."""
    key = key or ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    start, end = (datetime.now(UTC) + timedelta(days=day) for day in days)
    certificate = (
        x509.CertificateBuilder(
            issuer.certificate.subject if issuer else subject,
            subject,
            key.public_key(),
            x509.random_serial_number(),
        )
        .not_valid_before(start)
        .not_valid_after(end)
        .add_extension(x509.BasicConstraints(use == "key_cert_sign", None), critical=True)
        .add_extension(x509.KeyUsage(*(each == use for each in _USES.split())), critical=True)
        .sign(issuer.key if issuer else key, hashes.SHA256())
    )
    return Holder(key, certificate, (issuer.certificate, *issuer.chain) if issuer else ())


def authority(name, issuer=None):
    return issue(name, issuer, days=(-900, 900), use="key_cert_sign")
