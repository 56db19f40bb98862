"""Noun phrases: articles, adjective endings and the three cases."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple


class Pair(NamedTuple):
    """The same thing said in both languages."""

    en: str = ""
    de: str = ""


def words(*parts: str) -> str:
    return " ".join(part for part in parts if part)


class Case(Enum):
    NOMINATIVE = 0
    ACCUSATIVE = 1
    DATIVE = 2


class Gender(Enum):
    """The columns of a declension table, where the plural counts as a fourth gender."""

    MASCULINE = 0
    FEMININE = 1
    NEUTER = 2
    PLURAL = 3


class Person(Enum):
    """The forms that a verb agrees with. "Wir" and the plural "sie" share one."""

    ICH = 0
    DU = 1
    ER = 2
    WIR = 3


# Rows are cases, columns genders.
DEFINITE = (
    ("der", "die", "das", "die"),
    ("den", "die", "das", "die"),
    ("dem", "der", "dem", "den"),
)
STRONG = (("er", "e", "es", "e"), ("en", "e", "es", "e"), ("em", "er", "em", "en"))
WEAK = (("e", "e", "e", "en"), ("en", "e", "e", "en"), ("en", "en", "en", "en"))
AFTER_EIN = (("", "e", "", "e"), ("en", "e", "", "e"), ("em", "er", "em", "en"))

THE, THIS, A = Pair("the", "der"), Pair("this", "dies"), Pair("a", "ein")
POSSESSIVES = (Pair("my", "mein"), Pair("your", "dein"), Pair("our", "unser"))
NUMERALS = (Pair("two", "zwei"), Pair("three", "drei"))
BARE = Pair()


@dataclass(frozen=True)
class Noun:
    gender: Gender
    singular: Pair
    plural: Pair | None  # None where a plural would be odd.
    adjectives: tuple[Pair, ...]
    determiners: tuple[Pair, ...]  # The determiners that the singular takes.
    is_weak: bool  # "der Junge", but "den Jungen".


@dataclass(frozen=True)
class Pronoun:
    person: Person
    forms: tuple[Pair, Pair, Pair]  # By case.
    is_definite: bool = True

    def say(self, case: Case, negated: bool = False) -> Pair:
        return self.forms[case.value]


@dataclass(frozen=True)
class NounPhrase:
    noun: Noun
    determiner: Pair
    adjective: Pair
    is_plural: bool

    @property
    def person(self) -> Person:
        return Person.WIR if self.is_plural else Person.ER

    @property
    def is_definite(self) -> bool:
        return self.determiner in (THE, THIS, *POSSESSIVES)

    def say(self, case: Case, negated: bool = False) -> Pair:
        """A negated phrase takes "kein" in German; English negates the verb instead."""
        head = self._head(case)
        determiner, ending = self._decline(case, Pair("", "kein") if negated else self.determiner)
        adjective = self.adjective.de + ending if self.adjective.de else ""
        rest = words(self.adjective.en, head.en)
        return Pair(
            words(self._english_determiner(rest), rest), words(determiner, adjective, head.de)
        )

    def _head(self, case: Case) -> Pair:
        singular, plural = self.noun.singular, self.noun.plural
        if plural and self.is_plural:
            takes_n = case is Case.DATIVE and not plural.de.endswith(("n", "s"))
            return Pair(plural.en, plural.de + "n" if takes_n else plural.de)
        if plural and self.noun.is_weak and case is not Case.NOMINATIVE:
            return Pair(singular.en, plural.de)
        return singular

    def _decline(self, case: Case, determiner: Pair) -> tuple[str, str]:
        """The German determiner and the adjective's ending, strong unless the determiner has it."""
        row, column = case.value, (Gender.PLURAL if self.is_plural else self.noun.gender).value
        if determiner == THE:
            return DEFINITE[row][column], WEAK[row][column]
        if determiner in (BARE, *NUMERALS):
            return determiner.de, STRONG[row][column]
        ending = (STRONG if determiner == THIS else AFTER_EIN)[row][column]
        return determiner.de + ending, (WEAK if ending else STRONG)[row][column]

    def _english_determiner(self, following: str) -> str:
        if self.determiner == A and following[0] in "aeiou":
            return "an"
        return "these" if self.determiner == THIS and self.is_plural else self.determiner.en


Phrase = NounPhrase | Pronoun
