"""Neural machine translation, tagging and language models.

Keyword options are the programs' flags, as in beam_size=4. Calls release the GIL, and may come from
several threads.
"""

from collections.abc import Iterable, Sequence

from . import _native
from ._arguments import Path, Value, encoded, settings, word, words
from ._errors import Error, FileError, InputError
from ._results import Hypothesis, Likelihood, Score, Translation

__all__ = [
    "Error",
    "FileError",
    "Hypothesis",
    "InputError",
    "LanguageModel",
    "Likelihood",
    "Score",
    "Tagger",
    "Translation",
    "Translator",
    "preprocess",
    "score",
    "train",
]
__version__: str = _native.version


class Translator:
    """A model file, a training run's prefix, a transformers folder or "hf:OWNER/NAME".

    Several are an ensemble.

    The options are onmt-translate's, without those about input and output files. glossary may also
    be a dict, and with_words=False leaves out words, confidences and alignments.
    """

    def __init__(self, model: Path | Sequence[Path], **options: Value) -> None:
        self._model = _native.Translator(words("model", model), settings(options))

    @property
    def source_language(self) -> str | None:
        """A code such as "de", if the model knows it."""
        return self._model.source_language() or None

    @property
    def target_language(self) -> str | None:
        """A code such as "en", if the model knows it."""
        return self._model.target_language() or None

    def translate(
        self, texts: Iterable[str], *, prefixes: Iterable[str] = (), **options: Value
    ) -> list[Translation]:
        """Result i answers text i, and starts with prefix i. Options hold for this call."""
        given = settings(options) | {"prefixes": encoded(prefixes, "prefixes")}
        return [
            Translation(*n_best[0], source_words, [Hypothesis(*found) for found in n_best])
            for source_words, n_best in self._model.translate(encoded(texts), given)
        ]


class Tagger:
    """A tagger's file or prefix. The options are batch_size and those of the device."""

    def __init__(self, model: Path, **options: Value) -> None:
        self._model = _native.Tagger(word("model", model), settings(options))

    def tag(self, texts: Iterable[str]) -> list[list[str]]:
        """One tag for each token of each text."""
        return self._model.tag(encoded(texts))


class LanguageModel:
    """A language model's file or prefix. The options are batch_size and those of the device."""

    def __init__(self, model: Path, **options: Value) -> None:
        self._model = _native.LanguageModel(word("model", model), settings(options))

    def score(self, texts: Iterable[str]) -> list[Likelihood]:
        """How likely each text is."""
        return [Likelihood(*found) for found in self._model.score(encoded(texts))]

    def sample(self, texts: Iterable[str], **options: Value) -> list[str]:
        """Each text with its continuation. The options are max_length, temperature and seed."""
        return self._model.sample(encoded(texts), settings(options))


def preprocess(**options: Value) -> None:
    """Prepares a data set, as onmt-preprocess does. After Ctrl-C it leaves no files."""
    _native.preprocess(settings(options))


def train(**options: Value) -> None:
    """Trains a model, as onmt-train does. After Ctrl-C it saves a checkpoint first."""
    _native.train(settings(options))


def score(hypotheses: Iterable[str], *references: Iterable[str], **options: Value) -> Score:
    """Scores as onmt-score does. Each list of references has one for each hypothesis."""
    lists = [encoded(texts, "references") for texts in references]
    return Score(*_native.score(encoded(hypotheses, "hypotheses"), lists, settings(options)))
