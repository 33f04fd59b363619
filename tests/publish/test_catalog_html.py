"""The catalog page, in headless Chromium."""

import html
import json
import os
import re
import subprocess

from gpuenv.certify import WorkloadResult
from gpuenv.publish import load_public_keys
from support.hosted_registry import hosted_registry
from support.needs import program
from support.published import Shelved

MARKUP = '"><img src=x onerror="document.title=1"><script>document.title=1</script>'

# The page forbids every script but its own, so this one drives it from outside a frame.
DRIVER = """<iframe src="index.html?framework=pytorch"></iframe><pre></pre><script>
onload = async () => {
  const page = frames[0].document, form = page.forms[0], seen = {};
  const shown = () => [...page.querySelectorAll("article")]
    .filter(article => article.offsetHeight).map(article => article.querySelector(".tags").textContent);
  const choose = (name, value) => {
    form.elements[name].value = value;
    form.dispatchEvent(new Event("change"));
    return shown();
  };
  seen.linked = shown();
  seen.all = choose("framework", "");
  seen.gpu = choose("gpu", "9.0");
  seen.none = [choose("framework", "mxnet"), page.getElementById("nothing").hidden];
  seen.injected = page.querySelectorAll("img, script").length - 1;
  seen.text = page.body.textContent;
  frames[0].navigator.clipboard.writeText = async text => { seen.copied = text; };
  page.querySelector("button").click();
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


def in_chromium(folder, profile):
    files = {f"/{path.name}": (200, {"Content-Type": "text/html"}, path.read_bytes()) for path in folder.iterdir()}
    quiet = [
        "no-first-run",
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        "disable-quic",
    ]
    options = ["headless", "disable-gpu", "dump-dom", f"user-data-dir={profile}", *quiet]
    options += [
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *(["no-sandbox"] if os.geteuid() == 0 else []),
    ]
    with hosted_registry(intercept=lambda call: files.get(call.path)) as server:
        command = [program("chromium"), *(f"--{option}" for option in options), f"http://{server.host}/driver.html"]
        dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", dom, re.DOTALL)[1]))


def test_the_page_filters_copies_and_keeps_markup_as_text(gpuenv, repository, ours, tmp_path):
    marked = WorkloadResult(name=MARKUP, framework="mxnet", device="cuda:0", outcome="passed", message=MARKUP)
    first = Shelved(f"{repository}:a")
    first.certify(ours.key, version=MARKUP, workloads=[marked], gpus=[{"name": MARKUP, "memory_mib": 1}])
    Shelved(f"{repository}:b").certify(ours.key, "9.0", framework="pytorch")
    site = tmp_path / "site"
    assert gpuenv("catalog", repository, "--key", ours.public, "--html", site)[0] == 0
    assert load_public_keys([site / "publisher.pub"])[0].pem == ours.key.public.pem
    (site / "driver.html").write_text(DRIVER)

    seen = in_chromium(site, tmp_path / "profile")
    assert seen.pop("text").count(MARKUP) == 4
    assert seen == {
        "linked": ["b"],
        "all": ["a", "b"],
        "gpu": ["b"],
        "none": [[], False],
        "injected": 0,
        "copied": f"gpuenv pull --key publisher.pub {first.reference}",
    }


def test_a_page_made_without_a_key_says_so(gpuenv, repository, ours, tmp_path):
    Shelved(f"{repository}:a").certify(ours.key)
    gpuenv("catalog", repository, "--html", tmp_path)
    page = (tmp_path / "index.html").read_text()
    assert "not verified" in page
    assert "certified" not in page.lower()
