from dataclasses import dataclass, field


@dataclass(frozen=True)
class Hypothesis:
    """One way to translate a text."""

    text: str
    score: float
    """The log-probability, normalised as the options say."""
    log_prob: float
    truncated: bool
    """Whether the length limit cut it."""
    words: list[str] = field(repr=False)
    confidences: list[float] = field(repr=False)
    """Each word's probability."""
    alignment: list[int] = field(repr=False)
    """Each word's place in Translation.source_words."""
    failed_checks: list[str] = field(repr=False)
    """Such as "number" or "repetition"."""


@dataclass(frozen=True)
class Translation(Hypothesis):
    """The best hypothesis, and what belongs to all."""

    source_words: list[str] = field(repr=False)
    n_best: list[Hypothesis] = field(repr=False)
    """The best is the first."""


@dataclass(frozen=True)
class Likelihood:
    """What a language model makes of a text."""

    log_prob: float
    tokens: int
    """With the end of the text."""


@dataclass(frozen=True)
class Score:
    """A corpus's BLEU, chrF or TER."""

    name: str
    score: float
    details: str
    signature: str
