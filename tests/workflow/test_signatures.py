import asyncio
import email
import logging
import os
import shutil
import subprocess
import sys
import traceback
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import simulate
from certificates import PASSWORD, authority, issue
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from helpers import settings, write_spec
from pypdf import PdfReader

import reporter
from reporter import InputError

pytest.importorskip("pyhanko")
from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import fields, signers

ANA, BEN = "Łucja <b>Жук-Παπά", "محمد عبد الله"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Keys, and one report: as built, signed once and signed twice."""
    home = tmp_path_factory.mktemp("signatures")
    root = authority("Root")
    root.pem(home / "root.pem")
    authority("Root").pem(home / "impostor.pem")
    issue(ANA, root, key=rsa.generate_private_key(65537, 2048)).p12(home / "ana.p12")
    issue(BEN, authority("Middle", root), use="content_commitment").p12(home / "ben.p12")
    issue("Expired", root, days=(-30, -1)).p12(home / "expired.p12")
    issue("Early", root, days=(1, 30)).p12(home / "early.p12")
    issue("Cipher", root, use="key_encipherment").p12(home / "cipher.p12")
    issue("Edwards", root, key=ed25519.Ed25519PrivateKey.generate()).p12(home / "edwards.p12")
    issue("Ben محمد", root).p12(home / "mixed.p12")
    issue("\U0001d0f0\U0002a6d6", root).p12(home / "open.p12", None)
    cohort = simulate.risks("binary", np.random.default_rng(0), 300).round(4)
    cohort.to_csv(home / "cohort.csv", index=False)
    spec = settings("binary", data={"file": "cohort.csv"}, privacy={"min_cell": 0})
    write_spec(home, spec)
    reporter.lock(home / "spec.yaml")
    reporter.render(reporter.analyse(home / "spec.yaml"), home / "built", formats="pdf")
    sign(shutil.copytree(home / "built", home / "once"), home, "ana", "prepared BY")
    sign(shutil.copytree(home / "once", home / "twice"), home, "ben", "Approved by")
    return home


@pytest.fixture
def copy(home, tmp_path):
    return lambda name: shutil.copytree(home / name, tmp_path / name)


def sign(folder, home, key="ana", role="Reviewed by", password=PASSWORD):
    return reporter.sign(folder, role=role, key=home / f"{key}.p12", password=password)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def revise(folder, change=None, key=None, field="sign-off-2", box=None, **about):
    """Add a revision to the PDF as another program would: a change, a signature, or both."""
    writer = IncrementalPdfFileWriter(BytesIO((folder / "report.pdf").read_bytes()))
    if change:
        change(writer)
    if key:
        signer = signers.SimpleSigner.load_pkcs12(key, passphrase=PASSWORD.encode())
        place = fields.SigFieldSpec(field, box=box) if box else None
        about = signers.PdfSignatureMetadata(field, **about)
        output = signers.sign_pdf(writer, about, signer, new_field_spec=place)
    else:
        writer.write(output := BytesIO())
    (folder / "report.pdf").write_bytes(output.getvalue())


def paint_page(writer):
    writer.add_stream_to_page(0, writer.add_object(generic.StreamObject({}, b"0 0 600 800 re f")))


def replace_page(writer):
    reference = writer.find_page_for_modification(0)[0].get_object().raw_get("/Contents")
    writer.objects[0, reference.idnum] = generic.StreamObject({}, b"")


def comment(writer):
    note = generic.DictionaryObject({generic.NameObject("/Subtype"): generic.NameObject("/Text")})
    writer.register_annotation(writer.find_page_for_modification(0)[0], writer.add_object(note))


def retitle(writer):
    writer.document_meta.title = "Another model"
    writer.update_root()  # or nothing is written


def run_on_opening(writer):
    writer.root["/OpenAction"] = generic.ArrayObject()
    writer.update_root()


def field_at(writer, place):
    return writer.root["/AcroForm"]["/Fields"][place].get_object()


def redraw(place):
    def change(writer):
        reference = field_at(writer, place)["/AP"].raw_get("/N")
        writer.objects[0, reference.idnum] = generic.StreamObject({}, b"0 0 99 9 re f")

    return change


def rename_role(writer):
    field_at(writer, 1)["/TU"] = generic.TextStringObject("Approved by")
    writer.update_container(field_at(writer, 1))


def enlarge_line(writer):
    field_at(writer, 1)["/Rect"] = generic.ArrayObject(map(generic.NumberObject, (0, 0, 600, 800)))
    writer.update_container(field_at(writer, 1))


def add_field(writer):
    fields.append_signature_field(writer, fields.SigFieldSpec("More", box=(0, 0, 600, 800)))


def test_the_built_pdf_has_an_empty_signature_field_for_each_role(home):
    found = PdfReader(home / "built/report.pdf").get_fields().values()
    roles = ("Prepared by", "Reviewed by", "Approved by")
    assert [(f["/FT"], f["/TU"], f.get("/V")) for f in found] == [("/Sig", r, None) for r in roles]


@pytest.mark.slow
def test_two_signers_are_listed_and_the_report_is_still_recomputed(home):
    pdfs = [(home / name / "report.pdf").read_bytes() for name in ("built", "once", "twice")]
    assert pdfs[2].startswith(pdfs[1]) and pdfs[1].startswith(pdfs[0])
    outcome = reporter.verify(home / "twice", home / "cohort.csv", certificate=home / "root.pem")
    said = repr(outcome)
    assert outcome.passed and not outcome.unconfirmed, said
    assert f"{ANA} as “Prepared by”" in said and f"{BEN} as “Approved by”" in said
    assert said.count("The certificate holds.") == 2 and "not signed as “Reviewed by”" in said
    assert "report.pdf was rendered again, and is the same byte for byte." in said
    assert outcome.checked[-1] == reporter.verify(home / "built").checked[-1]  # the seal


def test_without_a_root_the_signers_are_not_confirmed(home):
    outcome = reporter.verify(home / "twice")
    assert outcome.passed and "--certificate" in outcome.unconfirmed[0]
    assert ANA in repr(outcome) and "holds" not in repr(outcome)


def test_a_wrong_root_fails_even_with_the_right_name(home):
    outcome = reporter.verify(home / "twice", certificate=home / "impostor.pem")
    assert len(outcome.faults) == 2 and ANA in outcome.faults[0]
    both = [home / "impostor.pem", home / "root.pem"]
    assert reporter.verify(home / "twice", certificate=both).passed


def test_a_root_fails_a_report_whose_signatures_were_cut_off(home):
    assert not reporter.verify(home / "built", certificate=home / "root.pem").passed


@pytest.mark.skipif(not shutil.which("pdfsig"), reason="needs Poppler")
def test_another_program_accepts_the_signatures_and_reads_the_lines(home):
    def output(*words):
        return subprocess.run(words, capture_output=True, text=True).stdout

    said = output("pdfsig", "-nocert", home / "twice/report.pdf")
    assert said.count("Signature is Valid") == said.count("ETSI.CAdES.detached") == 2
    text = " ".join(output("pdftotext", home / "twice/report.pdf", "-").split())
    time = reporter.verify(home / "twice").signed["report.pdf"].signatures[0].time
    assert ANA in text and "“Approved by”" in text and f"{time:%B %Y, %H:%M:%S} UTC" in text


@pytest.mark.parametrize(
    ("key", "role", "cause"),
    [
        ("ana", "Audited by", "no line for “Audited by”. Choose from: “Prepared by”"),
        ("ana", "Prepared by", "already signed"),
        ("expired", "Reviewed by", "expired on"),
        ("early", "Reviewed by", "not valid until"),
        ("cipher", "Reviewed by", "not for signing"),
        ("mixed", "Reviewed by", "name that cannot be checked"),
        ("edwards", "Reviewed by", "use RSA"),
        ("absent", "Reviewed by", "No such file"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(home, copy, key, role, cause):
    with pytest.raises(InputError, match=cause):
        sign(folder := copy("once"), home, key, role)
    assert contents(folder) == contents(home / "once")


def test_a_folder_that_does_not_verify_is_not_signed(home, copy):
    (folder := copy("built")).joinpath("spec.yaml").write_text("title: Another")
    with pytest.raises(InputError, match=r"spec\.yaml was edited"):
        sign(folder, home)


def test_a_password_reaches_no_error_log_or_file(home, copy, caplog, study, monkeypatch):
    folder, wrong = copy("built"), "not-" + PASSWORD
    caplog.set_level(logging.DEBUG)
    with pytest.raises(InputError, match="password is wrong") as refusal:
        sign(folder, home, password=wrong)
    assert refusal.value.__context__ is None and refusal.value.__cause__ is None
    ours = refusal.tb.tb_next.tb_next  # past this test and its helper
    shown = traceback.TracebackException(InputError, refusal.value, ours, capture_locals=True)
    said = "".join(shown.format())
    command = ("sign", str(folder), "--as", "Approved by", "--key", str(home / "ana.p12"))
    said += study.run(*command, status=2)
    assert "Set REPORTER_KEY_PASSWORD" in said
    for password, status in ((wrong, 2), (PASSWORD, 0)):
        monkeypatch.setenv("REPORTER_KEY_PASSWORD", password)
        said += study.run(*command, status=status)
    assert PASSWORD not in said + caplog.text
    after, before = contents(folder), contents(home / "built")
    assert PASSWORD.encode() not in after.pop("report.pdf") and before.pop("report.pdf")
    assert after == before


@pytest.mark.slow
def test_a_name_that_no_font_has_is_left_to_the_certificate_even_in_a_notebook(home, copy):
    async def cell(folder):
        return sign(folder, home, "open", password=None), reporter.verify(folder, **root)

    root = {"certificate": home / "root.pem"}
    written, outcome = asyncio.run(cell(copy("built")))
    assert "No installed font" in written.warnings[0] and outcome.passed


@pytest.mark.slow
def test_pyhankos_own_command_signs_a_line_and_no_build_replaces_it(home, copy, tmp_path):
    pytest.importorskip("pyhanko.cli")
    pdf = copy("once") / "report.pdf"
    (tmp_path / "password").write_text(PASSWORD, encoding="utf-8")
    words = ["sign", "addsig", "--field", "sign-off-2", "pkcs12", "--passfile", "password"]
    command = [sys.executable, "-m", "pyhanko", *words, pdf, "out.pdf", home / "ben.p12"]
    subprocess.run(command, check=True, cwd=tmp_path)
    (tmp_path / "out.pdf").replace(pdf)
    sign(pdf, home, role="Approved by")
    outcome = reporter.verify(pdf.parent, certificate=home / "root.pem")
    assert outcome.passed and f"{BEN} as “Reviewed by”" in repr(outcome)
    before, results = contents(pdf.parent), reporter.analyse(home / "spec.yaml")
    for target, formats in ((pdf.parent, "csv"), (pdf, "pdf")):
        with pytest.raises(InputError, match="is signed, so it was not replaced"):
            reporter.render(results, target, formats=formats)
    assert contents(pdf.parent) == before


def test_an_invisible_or_certifying_signature_is_accepted(home, copy):
    revise(folder := copy("built"), key=home / "ana.p12", certify=True)
    revise(folder, key=home / "ben.p12", field="Another")
    outcome = reporter.verify(folder, certificate=home / "root.pem")
    assert outcome.passed and f"{BEN} outside the sign-off table" in repr(outcome)


def test_a_signature_made_after_its_certificate_expired_fails(home, copy):
    revise(folder := copy("built"), key=home / "expired.p12")
    assert "expired on" in reporter.verify(folder, certificate=home / "root.pem").faults[0]


def test_a_certificate_that_has_expired_since_is_not_confirmed(home, monkeypatch):
    from reporter.workflow.audit import signers as audit

    class Later(audit.datetime):
        @classmethod
        def now(cls, zone):
            return cls(super().now().year + 2, 1, 1, tzinfo=zone)

    monkeypatch.setattr(audit, "datetime", Later)
    outcome = reporter.verify(home / "once", certificate=home / "root.pem")
    assert outcome.passed and "since then its certificate expired" in outcome.unconfirmed[0]


CHANGES = [paint_page, replace_page, comment, retitle, run_on_opening, redraw(0), redraw(2)]


@pytest.mark.parametrize("change", [*CHANGES, rename_role, enlarge_line, add_field])
@pytest.mark.parametrize("when", ["after", "between", "within"])
def test_any_other_addition_fails(home, copy, change, when):
    folder, key = copy("once"), home / "ben.p12"
    revise(folder, change, key if when == "within" else None)
    if when == "between":
        revise(folder, key=key)
    (fault,) = reporter.verify(folder).faults
    assert fault.startswith("report.pdf was edited") and "cannot be read" not in fault


def test_a_change_within_the_first_signature_fails(home, copy):
    revise(folder := copy("built"), paint_page, home / "ana.p12")
    assert not reporter.verify(folder).passed


@pytest.mark.parametrize(
    "how", [{"field": "Over", "box": (0, 0, 600, 800)}, {"md_algorithm": "sha1"}]
)
def test_a_signature_over_a_page_or_with_a_broken_hash_fails(home, copy, how):
    revise(folder := copy("built"), key=home / "ana.p12", **how)
    assert not reporter.verify(folder).passed


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda pdf: pdf + b"% more\n", "edited"),
        (lambda pdf: pdf[:-200], "cannot be read"),
        (lambda pdf: pdf.replace(b"%PDF-1.7", b"%PDF-1.6"), "does not begin"),
        (lambda pdf: pdf.replace(b"/Line Do", b"        "), "does not match"),
    ],
)
def test_changed_bytes_fail(copy, damage, cause):
    pdf = copy("twice") / "report.pdf"
    pdf.write_bytes(damage(pdf.read_bytes()))
    assert cause in reporter.verify(pdf.parent).faults[0]


def test_without_pyhanko_a_signed_report_neither_passes_nor_fails(home):
    script = (
        "import sys; sys.modules['pyhanko'] = None; from reporter.cli import main\n"
        "for words in ('verify built', 'verify once', 'sign built --as a --key b'):\n"
        "    sys.argv[1:] = words.split()\n"
        "    try: main()\n"
        "    except SystemExit as stop: print('status', stop.code)"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(reporter.__file__).parents[1])}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
    assert [line[-1] for line in done.stdout.splitlines() if line.startswith("status")] == [*"022"]
    assert done.stderr.count("pip install '.[sign]'") == 2


def attached(draft):
    parts = email.message_from_bytes(draft.files[0].read_bytes()).walk()
    (pdf,) = (part for part in parts if part.get_content_type() == "application/pdf")
    return pdf.get_payload(decode=True)


@pytest.mark.slow
def test_an_archive_and_an_email_carry_the_signed_report(home, copy, tmp_path):
    signed = ((folder := copy("twice")) / "report.pdf").read_bytes()
    assert attached(reporter.email(folder)) == signed
    with zipfile.ZipFile(reporter.pack(folder).files[0]) as archive:
        archive.extractall(unpacked := tmp_path / "unpacked")
    assert (unpacked / "report.pdf").read_bytes() == signed
    outcome = reporter.verify(unpacked, certificate=home / "root.pem")
    assert outcome.passed and ANA in repr(outcome)
    if shutil.which("sha256sum"):
        subprocess.run(["sha256sum", "--check", "sha256sums.txt"], cwd=unpacked, check=True)
    stale = sorted(sign(folder, home).warnings)
    assert "report.eml was written before" in stale[0] and "submission.zip" in stale[1]


@pytest.fixture(scope="module")
def plan(home):
    reporter.render(reporter.preview(home / "spec.yaml"), home / "plan")
    return sign(home / "plan", home).files[0]


@pytest.mark.slow
def test_a_plan_is_signed_verified_and_kept(home, plan):
    outcome = reporter.verify(plan.parent, certificate=home / "root.pem")
    assert outcome.passed and f"plan.pdf was signed by {ANA}" in repr(outcome)
    with pytest.raises(InputError, match="is signed"):
        reporter.render(reporter.preview(home / "spec.yaml"), plan.parent)
    with pytest.raises(InputError, match="Leave out --data"):
        reporter.verify(plan.parent, home / "cohort.csv")


@pytest.mark.slow
def test_a_plan_does_not_vouch_for_a_report_beside_it(home, plan, copy):
    shutil.copy(home / "built/report.pdf", folder := copy("plan"))
    assert reporter.verify(folder / "plan.pdf").passed
    with pytest.raises(InputError, match="no report here"):
        reporter.verify(folder)


@pytest.fixture(scope="module")
def paper(home):
    assert not reporter.summary([home / "twice"], home / "paper").failed
    return sign(home / "paper", home, role="Approved by").files[0]


@pytest.mark.slow
def test_a_paper_on_signed_reports_is_signed_verified_kept_and_emailed(home, paper, copy):
    outcome = reporter.verify(paper.parent, certificate=home / "root.pem")
    assert outcome.passed and f"summary.pdf was signed by {ANA}" in repr(outcome)
    with pytest.raises(InputError, match="is signed"):
        reporter.summary([home / "twice"], paper.parent)
    assert attached(reporter.email(paper.parent)) == paper.read_bytes()
    (folder := copy("paper")).joinpath(paper.name).write_bytes(paper.read_bytes() + b"% more")
    assert not reporter.verify(folder).passed
    with pytest.raises(InputError, match="was edited"):
        reporter.email(folder)


@pytest.fixture(scope="module")
def fda_plan(home):
    """A PDF for the FDA is linearised, which gives it two revisions as built."""
    (folder := home / "fda").mkdir()
    write_spec(folder, settings("binary", data={"file": "../cohort.csv"}, report={"fda": True}))
    reporter.render(reporter.preview(folder / "spec.yaml"), folder, formats="pdf")
    sign(folder, home)
    return sign(folder, home, "ben", "Approved by").files[0]


@pytest.mark.slow
def test_a_pdf_for_the_fda_takes_two_signatures(home, fda_plan):
    outcome = reporter.verify(fda_plan, certificate=home / "root.pem")
    assert outcome.passed and repr(outcome).count("The certificate holds.") == 2


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("verapdf"), reason="needs veraPDF")
def test_verapdf_passes_signed_files(home, plan, paper, fda_plan):
    command = ["verapdf", "--format", "text", home / "twice/report.pdf", plan, paper, fda_plan]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    found = sorted((line.split()[0], line.split()[-1]) for line in lines)
    assert found == [("PASS", "2a")] * 4 + [("PASS", "ua1")] * 4
