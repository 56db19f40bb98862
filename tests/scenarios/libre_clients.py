"""Uses onmt-server through two LibreTranslate clients from PyPI, as they are.

libre_clients.py DE_EN_MODEL EN_DE_MODEL

It needs: pip install libretranslatepy deep-translator. The programs must be on the path.
"""

import sys
import tempfile
from pathlib import Path

from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI
from server_process import running_server

GERMAN = "Ein Hund läuft mit zwei Kindern durch den Park."


def main(models: list[str], work: Path) -> None:
    (work / "key").write_text("secret")
    flags = ["-model", *models, "-api_key_file", str(work / "key")]
    with running_server(flags, work / "log") as server:
        url = f"http://127.0.0.1:{server.port}/"
        first = LibreTranslateAPI(url, "secret")
        assert [language["code"] for language in first.languages()] == ["de", "en"]
        assert first.detect(GERMAN)[0]["language"] == "de"
        english = first.translate(GERMAN, "de", "en")
        assert "dog" in english and first.translate(GERMAN, "auto", "en") == english

        second = LibreTranslator("auto", "en", api_key="secret", custom_url=url)
        assert second.translate_batch([GERMAN, GERMAN]) == [english, english]
    print(f"Both clients get: {english}")


if len(sys.argv) != 3:
    sys.exit(__doc__)
with tempfile.TemporaryDirectory() as folder:
    main(sys.argv[1:], Path(folder))
