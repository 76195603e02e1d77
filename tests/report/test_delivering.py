import hashlib
import re
import shutil
from email import message_from_bytes, policy
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report.samples import Page, analysed, block, two_regions

import reporter
from reporter.report.delivery.message import Letter, draft


def read_mail(path):
    return message_from_bytes(path.read_bytes(), policy=policy.default)


@pytest.fixture(scope="module")
def unpacked(pango, built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pack")
    reporter.pack(built, folder / "submission.zip")
    ZipFile(folder / "submission.zip").extractall(folder / "files")
    return folder / "files"


def test_the_archive_has_every_part_under_a_plain_name(unpacked, built):
    names = {path.name for path in unpacked.iterdir()}
    assert {"report.pdf", "plan.pdf", "spec.yaml", "spec-lock.json", "results.csv"} <= names
    assert "figure-01-calibration.svg" in names
    assert all(re.fullmatch(r"[a-z0-9-]{1,58}\.[a-z]+", name) for name in names)
    assert (unpacked / "report.pdf").read_bytes() == (built / "report.pdf").read_bytes()
    index = Page((unpacked / "index.html").read_bytes())
    assert {a["href"] for tag, a in index.elements if tag == "a"} == names - {"index.html"}
    assert "rendered from the lock at packing" in Page((unpacked / "plan.html").read_bytes()).text


def test_the_checksums_cover_every_other_file(unpacked):
    listed = dict(
        line.split("  ")[::-1] for line in (unpacked / "sha256sums.txt").read_text().splitlines()
    )
    files = [path for path in unpacked.iterdir() if path.name != "sha256sums.txt"]
    assert listed == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def test_an_unpacked_archive_verifies_until_it_is_edited(unpacked, tmp_path):
    assert reporter.verify(unpacked).passed
    copy = shutil.copytree(unpacked, tmp_path / "copy")
    (copy / "plan.pdf").write_bytes(b"")
    assert reporter.verify(copy).faults == ["plan.pdf was edited"]


@pytest.mark.slow
def test_packing_again_gives_the_same_bytes(unpacked, built, tmp_path):
    (again,) = reporter.pack(built, tmp_path).files
    assert again.read_bytes() == (unpacked.parent / "submission.zip").read_bytes()


def test_the_email_has_the_summary_and_the_pdf(pango, built, tmp_path):
    for name in ("a.eml", "b.eml"):
        reporter.email(
            built, tmp_path / name, to=["Committee <c@example.org>"], sender="v@example.org"
        )
    assert (tmp_path / "a.eml").read_bytes() == (tmp_path / "b.eml").read_bytes()
    mail = read_mail(tmp_path / "a.eml")
    assert (mail["To"], mail["X-Unsent"]) == ("Committee <c@example.org>", "1")
    for kind in ("plain", "html"):
        assert "15.0% observed" in Page(mail.get_body([kind]).get_content()).text
    (attachment,) = mail.iter_attachments()
    assert attachment.get_content() == (built / "report.pdf").read_bytes()


def drafted(subject, to=(), sender=None):
    content = draft(Letter(subject, None, "Text", "<p>Text</p>", b"%PDF", "a.pdf"), to, sender)
    assert content.isascii() and max(map(len, content.splitlines())) <= 998
    return message_from_bytes(content, policy=policy.default)


def phrases(letters, most):
    return st.lists(st.text(letters, min_size=1, max_size=11), min_size=1, max_size=most).map(
        " ".join
    )


@settings(max_examples=200, derandomize=True, deadline=None)
@given(subject=phrases("abqåöЖ模😀=?_", 20), name=phrases("abåöЖ模", 8))
def test_a_subject_and_a_name_are_read_back_as_they_were_written(subject, name):
    mail = drafted(subject, [f"{name} <c@example.org>", "d@example.org"], f"{name} <v@example.org>")
    assert mail["Subject"] == subject
    assert [each.display_name for each in mail["To"].addresses] == [name, ""]
    assert mail["From"].addresses[0].display_name == name


def test_without_a_sender_the_from_header_is_valid_and_names_nobody():
    sender = drafted("Review")["From"]
    assert (sender.defects, sender.addresses) == ((), ())


@pytest.mark.parametrize("address", ["nobody", "a@example.org\nBcc: b@example.org", "a@"])
def test_a_bad_address_is_refused(pango, built, tmp_path, address):
    with pytest.raises(reporter.InputError, match="not an email address"):
        reporter.email(built, tmp_path / "a.eml", to=[address])


@pytest.mark.parametrize("deliver", [reporter.pack, reporter.email])
def test_a_report_is_neither_overwritten_nor_sent_once_edited(built, tmp_path, deliver):
    copy = shutil.copytree(built, tmp_path / "copy")
    with pytest.raises(reporter.InputError, match="is a file of the report"):
        deliver(copy, copy / ".." / "copy" / "report.html")
    (copy / "report.html").write_text("All is well")
    with pytest.raises(reporter.InputError, match="not intact"):
        deliver(copy)


def test_small_counts_are_emailed_only_by_choice(pango, tmp_path):
    frame, title = block("a", 0.2, 30, 3), "Review\nBcc: b@example.org"
    reporter.render(analysed(tmp_path, frame, title=title), tmp_path / "out", formats="csv")
    with pytest.raises(reporter.InputError, match="counts under 11"):
        reporter.email(tmp_path / "out")
    allowed = analysed(tmp_path, frame, title=title, privacy={"min_cell": 0})
    reporter.render(allowed, tmp_path / "out", formats="pdf")
    (path,) = reporter.email(tmp_path / "out").files
    assert path == tmp_path / "out" / "report.eml"
    assert read_mail(path)["Subject"] == "Validation report: Review Bcc: b@example.org"
    assert read_mail(path)["Bcc"] is None


@pytest.mark.slow
def test_a_small_count_among_the_characteristics_stops_an_email(pango, tmp_path):
    frame = two_regions().assign(note="common")
    reporter.render(analysed(tmp_path, frame, describe=["note"]), tmp_path / "out", formats="pdf")
    assert reporter.email(tmp_path / "out").files
    frame.loc[:2, "note"] = "rare"
    (rare := tmp_path / "rare").mkdir()
    reporter.render(analysed(rare, frame, describe=["note"]), rare / "out", formats="csv")
    with pytest.raises(reporter.InputError, match="counts under 11"):
        reporter.email(rare / "out")
