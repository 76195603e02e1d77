import json
import os
import re
import subprocess

from report.samples import Page, tool

# The report runs no script, so a page around it does the measuring.
MEASURE = """<!DOCTYPE html><body><script>
onload = () => document.body.append("RESULT" + JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument;
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    broken: [...page.images].filter(image => !image.naturalWidth).length,
    requests: frame.contentWindow.performance.getEntriesByType("resource").length,
    navigation: frame.contentWindow.getComputedStyle(page.querySelector("nav")).position,
  }
})))
</script><iframe width="360" src="URL"></iframe><iframe width="1300" src="URL"></iframe>"""  # noqa: E501
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--allow-file-access-from-files", "--dump-dom"),
]


def test_the_page_names_nothing_outside_itself(built):
    html = (built / "report.html").read_text()
    links = [a[key] for _, a in Page(html).elements for key in ("src", "href") if key in a]
    links += re.findall(r'url\("?([^")]+)', html)
    assert links and all(link.startswith(("data:", "#")) for link in links)


def test_it_fits_a_phone_and_a_desktop(built, tmp_path):
    frame = tmp_path / "frame.html"
    frame.write_text(MEASURE.replace("URL", (built / "report.html").as_uri()))
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    flags = [*FLAGS, f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * is_root]
    command = [tool("chromium"), *flags, frame.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    phone, desktop = json.loads(re.search(r"RESULT(\[\{.*\}\])", dom)[1])
    assert phone == {"overflow": 0, "broken": 0, "requests": 0, "navigation": "static"}
    assert desktop == phone | {"navigation": "fixed"}
