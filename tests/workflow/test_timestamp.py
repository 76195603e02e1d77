"""RFC 3161 timestamps, against `openssl ts` behind a server on the loopback address."""

import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import certificates
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")

GRANTED = bytes.fromhex("3003020100")
CONFIG = """
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
[signer]
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
"""


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authority")
    (folder / "openssl.cnf").write_text(CONFIG)

    def openssl(words):
        command = ["openssl", *words.split(), "-config", "openssl.cnf"]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout

    issuers = {
        "root": "root",
        "other": "root",
        "middle": "root -CA root.pem -CAkey root.key",
        "signer": "signer -CA middle.pem -CAkey middle.key",
    }
    for name, role in issuers.items():
        key = f"-newkey rsa:2048 -nodes -keyout {name}.key"
        openssl(f"req -x509 {key} -out {name}.pem -subj /CN={name} -extensions {role}")

    chain = [(folder / f"{name}.pem").read_text() for name in ("middle", "root")]
    (folder / "chain.pem").write_text("".join(chain))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            query = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path != "/replay":
                (folder / "query").write_bytes(query)
            chain = "" if self.path == "/unchained" else "-chain chain.pem"
            command = f"ts -reply -queryfile query {chain}"
            reply = b"<html>" if self.path == "/page" else openssl(command)
            if status := {"/changed": 1, "/declined": 2}.get(self.path):
                reply = reply.replace(GRANTED, GRANTED[:-1] + bytes([status]), 1)
            self.send_response(500 if self.path == "/down" else 200)
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", folder
        server.shutdown()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.mark.parametrize("path", ["", "/changed"])
def test_a_timestamp_with_a_chain_holds_under_its_own_root_only(study, authority, path):
    url, folder = authority
    study.lock("--timestamp", url + path)
    study.build()
    assert study.results["prespecification"]["evidence"] == "timestamped"
    assert "not checked" in study.run("verify", "out")
    assert "holds" in study.run("verify", "out", "--certificate", str(folder / "root.pem"))
    said = study.run("verify", "out", "--certificate", str(folder / "other.pem"), status=1)
    assert "does not hold" in said


@pytest.mark.slow
def test_a_signed_report_with_a_timestamp_takes_both_roots(study, authority):
    pytest.importorskip("pyhanko")
    url, folder = authority
    study.lock("--timestamp", url)
    study.build(formats="pdf")
    root = certificates.authority("Signers")
    certificates.issue("Ana", root).p12(study.folder / "ana.p12", password=None)
    study.run("sign", "out", "--as", "Approved by", "--key", "ana.p12")
    signers = ("--certificate", str(root.pem(study.folder / "signers.pem")))
    stamps = ("--certificate", str(folder / "root.pem"))
    assert study.run("verify", "out", *signers, *stamps).count("holds.") == 2
    assert "does not hold" in study.run("verify", "out", *signers, status=1)
    assert "signers’ root" in study.run("verify", "out", *stamps, status=1)


def test_a_missing_intermediate_is_explained_and_can_be_given(study, authority):
    url, folder = authority
    study.lock("--timestamp", url + "/unchained")
    study.build()
    said = study.run("verify", "out", "--certificate", str(folder / "root.pem"), status=1)
    assert "intermediate certificate may be missing" in said and "error:" not in said.lower()
    study.run("verify", "out", "--certificate", str(folder / "chain.pem"))


def test_an_amendment_needs_its_own_timestamp(study, authority):
    url, folder = authority
    study.lock("--timestamp", url)
    study.save(bins={"quantiles": 2})
    study.amend()
    study.build()
    assert study.results["prespecification"]["evidence"] == "self_declared"
    said = study.run("verify", "out", "--certificate", str(folder / "root.pem"), status=1)
    assert "no timestamp" in said


@pytest.mark.parametrize("path", ["/down", "/page", "/replay", "/declined"])
def test_a_bad_reply_changes_nothing(study, authority, path):
    url, _ = authority
    study.lock("--timestamp", url)
    before = study.history
    assert "No timestamp was obtained" in study.lock("--timestamp", url + path, status=2)
    assert study.history == before
