"""Verbs: what they combine with, and their forms in each tense."""

from dataclasses import dataclass
from enum import Enum

from .nouns import Case, Noun, Pair, Person, words


@dataclass(frozen=True)
class Place:
    preposition: Pair
    case: Case
    nouns: tuple[Noun, ...]


@dataclass(frozen=True)
class Verb:
    english: str  # "open/opens/opening/opened"
    german: str  # Infinitive, third person and perfect: "auf|machen/macht/hat aufgemacht".
    subjects: tuple[Noun, ...]
    accusative: tuple[Noun, ...] = ()
    dative: tuple[Noun, ...] = ()
    places: tuple[Place, ...] = ()
    reason: Pair | None = None  # How one feels when one does this.
    is_state: bool = False  # Only in the simple present: "knows", never "is knowing".


class Tense(Enum):
    PRESENT = "present"
    PAST = "past"
    FUTURE = "future"
    CAN = "can"
    MUST = "must"
    WANT = "want"


@dataclass(frozen=True)
class VerbGroup:
    plain: str  # "opens", for a statement that is not negated.
    auxiliary: str  # "does" and
    rest: str  # "open", for negations and questions.
    finite: str  # "macht", "hat"
    particle: str = ""  # "auf", where it is split off.
    nonfinite: str = ""  # "aufgemacht"


# By person.
BE, WAS = ("am", "are", "is", "are"), ("was", "were", "was", "were")
DO = ("do", "do", "does", "do")
SEIN, WAR = ("bin", "bist", "ist", "sind"), ("war", "warst", "war", "waren")
HABEN = ("habe", "hast", "hat", "haben")
MODALS = {
    Tense.FUTURE: ("werde", "wirst", "wird", "werden"),
    Tense.CAN: ("kann", "kannst", "kann", "können"),
    Tense.MUST: ("muss", "musst", "muss", "müssen"),
    Tense.WANT: ("will", "willst", "will", "wollen"),
}


def copula(person: Person, tense: Tense) -> VerbGroup:
    english, german = (WAS, WAR) if tense is Tense.PAST else (BE, SEIN)
    return VerbGroup(english[person.value], english[person.value], "", german[person.value])


def conjugate(verb: Verb, person: Person, tense: Tense) -> VerbGroup:
    return VerbGroup(*_english(verb, person, tense), *_german(verb, person, tense))


def _english(verb: Verb, person: Person, tense: Tense) -> tuple[str, str, str]:
    base, third, progressive, past = verb.english.split("/")

    def with_do(infinitive: str, third_person: str) -> tuple[str, str, str]:
        return third_person if person is Person.ER else infinitive, DO[person.value], infinitive

    def with_auxiliary(auxiliary: str, rest: str) -> tuple[str, str, str]:
        return words(auxiliary, rest), auxiliary, rest

    match tense:
        case Tense.PRESENT if verb.is_state:
            return with_do(base, third)
        case Tense.PRESENT:
            return with_auxiliary(BE[person.value], progressive)
        case Tense.PAST:
            return past, "did", base
        case Tense.FUTURE:
            return with_auxiliary("will", base)
        case Tense.CAN:
            return with_auxiliary("can", base)
        case Tense.MUST:
            return with_do(f"have to {base}", f"has to {base}")
        case Tense.WANT:
            return with_do(f"want to {base}", f"wants to {base}")


def _german(verb: Verb, person: Person, tense: Tense) -> tuple[str, str, str]:
    whole, third, perfect = verb.german.split("/")
    particle, _, infinitive = whole.rpartition("|")
    if tense is Tense.PRESENT:
        second = third if third[-2] in "sßz" else third[:-1] + "st"  # "du liest", "du kaufst"
        return (infinitive[:-1], second, third, infinitive)[person.value], particle, ""
    if tense is Tense.PAST:
        auxiliary, participle = perfect.split()
        return (SEIN if auxiliary == "ist" else HABEN)[person.value], "", participle
    return MODALS[tense][person.value], "", particle + infinitive
