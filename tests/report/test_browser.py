"""The HTML report in Chromium and Firefox, which open local files with their networking off."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from report.samples import Page, html_of, simulated, tool

CHROMIUM = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files", "--dump-dom"),
]
FIREFOX = {
    "browser.dom.window.dump.enabled": True,
    "security.fileuri.strict_origin_policy": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}
FIREFOX_DARK = {
    "browser.display.document_color_use": 2,
    "browser.display.use_system_colors": False,
    "browser.display.background_color": "#000000",
    "browser.display.foreground_color": "#ffffff",
    "browser.display.background_color.dark": "#000000",
    "ui.systemUsesDarkTheme": 1,
}


def chromium(page, picture, is_dark):
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    flags = [*CHROMIUM, f"--user-data-dir={page.parent / 'profile'}", *["--no-sandbox"] * is_root]
    flags += ["--blink-settings=forceDarkModeEnabled=true,preferredColorScheme=0"] * is_dark
    return [tool("chromium"), *flags, "--window-size=900,1400", f"--screenshot={picture}"]


def firefox(page, picture, is_dark):
    (profile := page.parent / "profile").mkdir()
    settings = FIREFOX | (FIREFOX_DARK if is_dark else {})
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in settings.items())
    (profile / "user.js").write_text("".join(lines))
    flags = ["--headless", "--no-remote", "--offline", "--profile", profile]
    return [tool("firefox-esr"), *flags, "--window-size=900,1400", "--screenshot", picture]


def opened(browser, page, is_dark=False):
    """What the browser prints, and what it shows."""
    picture, home = page.with_suffix(".png"), os.environ | {"HOME": str(page.parent)}
    command = [*browser(page, picture, is_dark), page.as_uri()]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=180, check=True, env=home
    )
    return done.stdout, Image.open(picture).convert("L")


@pytest.fixture(scope="module")
def pages(review, tmp_path_factory):
    """One with long tables, and one with lights and a migration matrix."""
    return html_of(simulated(tmp_path_factory.mktemp("long"), "competing_risks")), html_of(review)


def test_the_page_names_nothing_outside_itself(built):
    html = (built / "report.html").read_text()
    links = [a[key] for _, a in Page(html).elements for key in ("src", "href") if key in a]
    links += re.findall(r'url\("?([^")]+)', html)
    assert links and all(link.startswith(("data:", "#")) for link in links)


@pytest.mark.slow
@pytest.mark.parametrize("browser", [chromium, firefox])
def test_it_can_be_read_and_got_around_on_a_phone_and_a_desktop(pages, browser, tmp_path):
    script, _, frames = Path(__file__).with_name("measure.html").read_text().partition("</script>")
    script += "</script>"
    for number, content in enumerate(pages):
        (page := tmp_path / f"{number}.html").write_bytes(content)
        script += frames.replace("URL", page.as_uri())
    (tmp_path / "frame.html").write_text(script)
    printed, _ = opened(browser, tmp_path / "frame.html")
    every = json.loads(re.search(r"RESULT(\[\{.*\}\])", printed)[1])
    longest, matrices = ([each.pop(key) for each in every] for key in ("longest", "matrices"))
    assert min(longest[:2]) > 1  # so that a heading could scroll out of sight
    assert min(matrices[2:]) > 0
    faults = ("apart", "unlabelled", "nameless", "uncaptioned", "misshapen", "overflow", "clipped")
    faults += ("broken", "requests", "tabStops", "unlinkable")
    sound = dict.fromkeys(faults, 0) | dict.fromkeys(("folded", "wayBack", "skips"), True)
    assert every == [sound] * 4


@pytest.mark.slow
@pytest.mark.parametrize("browser", [chromium, firefox])
def test_a_chart_can_be_read_under_a_forced_dark_theme(pages, browser, tmp_path):
    pinned = b".brief { position: fixed; left: 0; top: 0; z-index: 9; width: 336px }</style>"
    (tmp_path / "report.html").write_bytes(pages[0].replace(b"</style>", pinned, 1))
    picture = opened(browser, tmp_path / "report.html", is_dark=True)[1]
    assert np.median(picture.crop((400, 300, 880, 1000))) < 60  # the theme is in force
    chart = np.asarray(picture.crop((2, 2, 330, 255)))
    assert np.median(chart) > 240 and (chart < 100).mean() > 0.002
