import html
import json
import os
import re
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from reprise.panel.dossier import Correction, corrected, fictional_dossier, to_text
from reprise.panel.review import Citation, review_packet

HOSTILE = "</td><script>document.title = 'run'</script><img src=x>"
RATING = Citation("CASE-TEST", HOSTILE, "theme", None, ["E015", "DR0002", HOSTILE], HOSTILE)

# A reviewer's clicks. Oscillators are counted as they start.
REVIEWER = """<script>
const started = [], start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) {
  started.push(this.frequency.value);
  start.call(this, at);
};
const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
click(one(".play"));
click(one("[data-cites]"));
click(one('[data-id="note-3"]'));
one("[name=now]").value = "V1 @1 E5:3/2";
one("[name=reason]").value = 'a "misprint": see #2';
one("button[value=add]").click();
document.body.textContent = JSON.stringify(
  { started, cited: all(".cited").map(idOf), proposed: proposed.value, title: document.title });
</script>"""


@pytest.fixture(scope="module")
def page():
    return review_packet(HOSTILE, [fictional_dossier()], [RATING])


def test_every_bar_is_engraved_with_its_identifier(page):
    assert page.count('class="play"') == 4
    assert re.findall(r">(E\d{3})</tspan>", page) == fictional_dossier().evidence_ids


def test_outside_text_stays_text_and_nothing_is_fetched(page):
    assert page.count("<script") == 1
    assert "<img" not in page
    assert not re.search(r'(src|href)="(?!#)', page)


def test_citations_link_to_their_bars(page):
    links = re.findall(r'data-cites="(\w+)">(\w+)<', page)
    assert links == [("E015", "E015"), ("E005", "DR0002")]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_a_reviewer_plays_follows_and_corrects_in_a_browser(page, tmp_path):
    (tmp_path / "packet.html").write_text(page.replace("</body>", REVIEWER + "</body>"), "utf-8")
    quiet = "gpu quic background-networking component-update sync"
    command = ["chromium", "--headless", "--no-first-run", f"--user-data-dir={tmp_path / 'user'}"]
    command += [f"--disable-{name}" for name in quiet.split()] + ["--no-sandbox"] * (
        not os.geteuid()
    )
    command += ["--dump-dom", (tmp_path / "packet.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen, _ = json.JSONDecoder().raw_decode(html.unescape(dom[dom.index('{"started"') :]))

    assert [round(hertz) for hertz in seen["started"][:4]] == [196, 247, 392, 587]
    assert seen["cited"] == ["E005", "E015"]
    assert seen["title"] != "run"
    corrections = [Correction(**one) for one in YAML(typ="safe").load(seen["proposed"])]
    assert " V1 G4:1 E5:3/2 B4:1/2" in to_text(corrected(fictional_dossier(), corrections))
