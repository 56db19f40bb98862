"""Uses onmt-server's page in headless Chromium, and saves screenshots to look at.

server_page.py MODEL SENTENCE FOLDER

MODEL is a trained model file, and SENTENCE is in German. The programs and chromium must be on the
path.
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from server_process import running_server

MARKUP = "<img src=x onerror=alert(1)>"
HEBREW = "כלב קטן ist ein Hund."  # A text with no word that the model knows would only be copied.


class Browser:
    """One tab, driven over the DevTools pipe. It can reach nothing but loopback."""

    def __init__(self, profile: Path) -> None:
        flags = [
            *("--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"),
            *("--disable-background-networking", "--no-proxy-server", "--hide-scrollbars"),
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            f"--user-data-dir={profile}",
        ]
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread = b""
        self.session: dict[str, str] = {}
        self.complaints: list[object] = []
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        self.call("Log.enable")
        self.call("Runtime.enable")

    def call(self, method: str, **params: object) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        request = {"id": 1, "method": method, "params": params, **self.session}
        os.write(self.process.stdin.fileno(), json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self.unread:
                data = os.read(self.process.stdout.fileno(), 1 << 20)
                assert data, "Chromium ended"
                self.unread += data
            text, _, self.unread = self.unread.partition(b"\0")
            message = json.loads(text)
            if "id" in message:
                return dict(message["result"])
            source = message["params"].get("entry", {}).get("source")
            if message["method"] == "Runtime.exceptionThrown" or source == "security":
                self.complaints.append(message)

    def value(self, expression: str) -> object:
        script = f"(($, $$) => {expression})(s => document.querySelector(s),"
        script += " s => [...document.querySelectorAll(s)])"
        return self.call("Runtime.evaluate", expression=script)["result"].get("value")

    def expect(self, condition: str) -> None:
        deadline = time.monotonic() + 60
        while self.value(condition) is not True:
            assert time.monotonic() < deadline, condition
            time.sleep(0.05)

    def press(self, key: str, code: int, text: str = "") -> None:
        for kind in ("keyDown", "keyUp"):
            event = {"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}
            self.call("Input.dispatchKeyEvent", **event)

    def tab_to(self, selector: str) -> None:
        for _ in range(20):
            self.press("Tab", 9)
            if self.value(f"document.activeElement.matches('{selector}')"):
                return
        raise AssertionError(f"the keyboard does not reach {selector}")

    def type_into(self, field: str, text: str) -> None:
        self.value(f"($('{field}').focus(), $('{field}').select())")
        self.call("Input.insertText", text=text)

    def picture(self, path: Path, width: int) -> None:
        screen = {"width": width, "deviceScaleFactor": 1, "mobile": width < 600}
        self.call("Emulation.setDeviceMetricsOverride", height=900, **screen)
        assert self.value(f"document.documentElement.scrollWidth <= {width}"), "it is too wide"
        height = self.value("document.body.offsetHeight")
        self.call("Emulation.setDeviceMetricsOverride", height=height, **screen)
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


def check_translating(page: Browser, sentence: str, expected: str, pictures: Path) -> None:
    page.expect("document.activeElement.id === 'source' && $$('#model option').length === 2")
    page.call("Input.insertText", text=sentence)
    page.expect(f"$('#target').textContent === {json.dumps(expected)}")
    page.expect("new Set($$('#target span').map(s => getComputedStyle(s).background)).size > 1")
    page.expect("$$('#map tbody tr').length === $$('#target span').length")
    page.picture(pictures / "desktop.png", 1000)
    page.picture(pictures / "phone.png", 360)

    page.tab_to("#choices input")
    page.press("ArrowDown", 40)
    page.expect("$('#target').textContent === $$('#choices bdi')[1].textContent")

    page.type_into("#source", HEBREW)
    page.expect("$('#map').dir === 'rtl' && $('#map thead').textContent.startsWith('כלב')")
    page.picture(pictures / "right-to-left.png", 1000)

    page.type_into("#source", MARKUP)
    page.expect("$('#target').textContent.startsWith('<img')")
    page.expect(f"$$('#model option')[1].textContent.includes('{MARKUP}') && !$('img')")

    page.type_into("#source", f"{sentence} " * 100)
    page.expect("$('#target').textContent.length > 500 && $('#attention').hidden")
    page.type_into("#source", "a " * 20000)
    page.expect("$('#problem').textContent.includes('-max_request_tokens')")


def check_controls(page: Browser, sentence: str, expected: str, pictures: Path) -> None:
    """With the keyboard alone, except that a file is dropped."""
    page.expect("$('#from').value === 'de' && $('#to').value === 'en' && $('#model-field').hidden")
    page.call("Input.insertText", text=sentence)
    page.expect(f"$('#target').textContent === {json.dumps(expected)}")
    page.tab_to("#copy")
    page.press("Enter", 13, "\r")
    page.expect("$('#notice').textContent === 'Copied.'")
    page.picture(pictures / "languages.png", 1000)
    page.tab_to("#swap")
    page.press("Enter", 13, "\r")
    page.expect(f"$('#from').value === 'en' && $('#source').value === {json.dumps(expected)}")

    page.tab_to("#from")
    page.press("End", 35)
    page.type_into("#source", "Der kleine Hund läuft mit den Kindern durch den Garten.")
    page.expect("$('#detected').textContent.includes('German') && $('#to').value === 'en'")

    page.tab_to("#file")
    document = pictures.resolve() / "dropped.html"
    document.write_text(f"<p>{sentence}</p>")
    data = {"items": [], "files": [str(document)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        page.call("Input.dispatchDragEvent", type=kind, x=100, y=150, data=data)
    page.expect("$('#notice a')?.textContent.includes('dropped.html')")
    with urlopen(str(page.value("$('#notice a').href"))) as reply:
        assert reply.read().decode() == f"<p>{expected}</p>"
    page.picture(pictures / "languages-phone.png", 360)


def check_marks(page: Browser, sentence: str, pictures: Path) -> None:
    page.expect("document.activeElement.id === 'source'")
    page.call("Input.insertText", text=f"12345\n{sentence}")
    page.expect("$('#target mark')?.title.startsWith('Failed checks') && !!$('#problem').innerText")
    page.expect("$('#target').firstChild.textContent.startsWith('12345')")
    page.picture(pictures / "marks.png", 1000)


def check_key(page: Browser, sentence: str, expected: str) -> None:
    page.expect("$('#key').checkVisibility() && $('#problem').textContent.includes('key')")
    page.type_into("#source", sentence)
    page.type_into("#key", "secret")
    page.expect(f"$('#target').textContent === {json.dumps(expected)} && !$('#problem').innerText")


def main(model: str, sentence: str, pictures: str, work: Path) -> None:
    command = ["onmt-translate", "-model", model, "-src", "-", "-output", "-", "-split_sentences"]
    expected = subprocess.check_output(command, input=sentence, text=True).strip()
    (work / MARKUP).symlink_to(Path(model).resolve())
    (work / "key").write_text("secret")
    page = Browser(work / "profile")
    try:
        flags = ["-model", model, str(work / MARKUP)]
        with running_server(flags, work / "log") as server:
            page.call("Page.navigate", url=f"http://127.0.0.1:{server.port}/")
            check_translating(page, sentence, expected, Path(pictures))
        with running_server([*flags, "-languages", "de:en", "en:de"], work / "log") as server:
            page.call("Page.navigate", url=f"http://127.0.0.1:{server.port}/")
            check_controls(page, sentence, expected, Path(pictures))
        # The least length is the limit too, so every sentence is cut short.
        too_short = ["-min_length", "3", "-max_sent_length", "3"]
        with running_server([*flags, *too_short], work / "log") as server:
            page.call("Page.navigate", url=f"http://127.0.0.1:{server.port}/")
            check_marks(page, sentence, Path(pictures))
        flags += ["-reply_format", "py", "-api_key_file", str(work / "key")]
        with running_server(flags, work / "log") as server:
            page.call("Page.navigate", url=f"http://127.0.0.1:{server.port}/")
            check_key(page, sentence, expected)
    finally:
        page.process.terminate()
        page.process.wait()
    assert not page.complaints, page.complaints
    print(f"The page works. Screenshots are in {pictures}")


if len(sys.argv) != 4:
    sys.exit(__doc__)
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    main(sys.argv[1], sys.argv[2], sys.argv[3], Path(folder))
