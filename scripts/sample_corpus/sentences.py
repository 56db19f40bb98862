"""The random choices: which kind of sentence, and which words."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from . import lexicon
from .clauses import NOTHING, Clause, say_place
from .nouns import BARE, NUMERALS, A, Case, Gender, Noun, NounPhrase, Pair, Phrase, Pronoun
from .verbs import Tense, Verb, conjugate, copula

T = TypeVar("T")

TENSES = (*[Tense.PRESENT] * 4, *[Tense.PAST] * 3, Tense.FUTURE, Tense.CAN, Tense.MUST, Tense.WANT)
HUMAN_VERBS = tuple(verb for verb in lexicon.VERBS if lexicon.PEOPLE[0] in verb.subjects)


def punctuate(sentence: Pair, mark: str) -> Pair:
    return Pair(*(side[0].upper() + side[1:] + mark for side in sentence))


def with_comma(opening: Pair) -> Pair:
    return Pair(opening.en + ",", opening.de + ",")


def pronoun_for(subject: Phrase) -> Pronoun | None:
    """None for neuter people: "das Kind" is neither "he" nor "it"."""
    if isinstance(subject, Pronoun):
        return subject
    if subject.is_plural:
        return lexicon.THEY
    return {Gender.MASCULINE: lexicon.HE, Gender.FEMININE: lexicon.SHE}.get(subject.noun.gender)


class Writer:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._mentioned: list[Noun | Pronoun] = []

    def sentence(self) -> Pair:
        self._mentioned = []
        kinds = [self._statement] * 5 + [self._fronted, self._question, self._report] * 2
        return self._pick([*kinds, self._explanation, self._description])()

    # Kinds of sentence.

    def _statement(self) -> Pair:
        return punctuate(self._any_clause().statement(), ".")

    def _fronted(self) -> Pair:
        verb = self._pick([verb for verb in HUMAN_VERBS if not verb.is_state])
        subject = self._participant(verb.subjects)
        tense = self._tense(verb, subject)
        clause = replace(self._clause(verb, subject, tense), time=NOTHING)
        return punctuate(clause.after(self._pick(lexicon.TIMES[tense])), ".")

    def _question(self) -> Pair:
        verb = self._pick(HUMAN_VERBS)
        if self._chance(0.15):
            clause = self._clause(verb, lexicon.WHO, self._tense(verb, lexicon.WHO))
            return punctuate(clause.statement(), "?")
        clause = self._any_clause([verb])
        is_timeless = clause.time == NOTHING and not clause.is_negated and not verb.is_state
        word = self._pick([NOTHING, NOTHING, lexicon.WHY, lexicon.WHEN if is_timeless else NOTHING])
        return punctuate(clause.question(word), "?")

    def _report(self) -> Pair:
        verb, conjunction = self._pick(lexicon.REPORTS)
        speaker = self._participant(verb.subjects)
        main = Clause(speaker, conjugate(verb, speaker.person, Tense.PRESENT)).statement()
        clause = self._any_clause()
        if conjunction == lexicon.WHETHER:
            clause = replace(clause, is_negated=False)
        said = clause.subordinate(conjunction)
        return punctuate(Pair(f"{main.en} {said.en}", f"{main.de}, {said.de}"), ".")

    def _explanation(self) -> Pair:
        verb = self._pick([verb for verb in HUMAN_VERBS if verb.reason])
        subject = self._participant(lexicon.PEOPLE)
        pronoun, tense = pronoun_for(subject), self._pick([Tense.PRESENT, Tense.PAST])
        if pronoun is None or verb.reason is None:
            return self._statement()
        clause = self._clause(verb, subject, tense)
        feeling = Clause(pronoun, copula(pronoun.person, tense), complement=verb.reason)
        reason = feeling.subordinate(lexicon.ALTHOUGH if clause.is_negated else lexicon.BECAUSE)
        if pronoun is subject and self._chance(0.7):
            return punctuate(clause.after(with_comma(reason)), ".")
        main = clause.statement()
        return punctuate(Pair(f"{main.en} {reason.en}", f"{main.de}, {reason.de}"), ".")

    def _description(self) -> Pair:
        subject: Phrase
        if self._chance(0.5):
            subject, quality = self._participant(lexicon.PEOPLE), self._pick(lexicon.MOODS)
        else:
            thing = self._noun_phrase(lexicon.GOODS + lexicon.CONTAINERS + lexicon.PETS, known=True)
            subject, quality = replace(thing, adjective=NOTHING), self._pick(thing.noun.adjectives)
        verb = copula(subject.person, self._pick([Tense.PRESENT, Tense.PAST]))
        clause = Clause(subject, verb, complement=quality, is_negated=self._chance(0.2))
        if self._chance(0.25):
            return punctuate(clause.question(), "?")
        return punctuate(clause.statement(), ".")

    # Clauses.

    def _any_clause(self, verbs: Sequence[Verb] = lexicon.VERBS) -> Clause:
        verb = self._pick(verbs)
        subject = self._participant(verb.subjects)
        return self._clause(verb, subject, self._tense(verb, subject))

    def _tense(self, verb: Verb, subject: Phrase) -> Tense:
        if verb.is_state:
            return Tense.PRESENT
        if isinstance(subject, NounPhrase) and subject.noun not in lexicon.ANIMATE:
            return self._pick([Tense.PRESENT, Tense.PAST])  # Things take no auxiliary verb.
        return self._pick(TENSES)

    def _clause(self, verb: Verb, subject: Phrase, tense: Tense) -> Clause:
        is_negated = self._chance(0.2)
        objects: list[tuple[Phrase, Case]] = []
        if verb.dative:
            objects.append((self._participant(verb.dative), Case.DATIVE))
        if verb.accusative:
            objects.append((self._object(verb.accusative, is_negated), Case.ACCUSATIVE))
        complement = NOTHING
        if verb.places:
            place = self._pick(verb.places)
            complement = say_place(place, self._noun_phrase(place.nouns))
        has_time = not verb.is_state and self._chance(0.25)
        time = self._pick(lexicon.TIMES[tense]) if has_time else NOTHING
        group = conjugate(verb, subject.person, tense)
        return Clause(subject, group, tuple(objects), complement, time, is_negated)

    # Phrases.

    def _object(self, nouns: Sequence[Noun], is_negated: bool) -> Phrase:
        if lexicon.PEOPLE[0] in nouns and self._chance(0.7):
            return self._participant(nouns)
        phrase = self._noun_phrase(nouns)
        if phrase.determiner == BARE and phrase.is_plural and not is_negated and self._chance(0.6):
            return replace(phrase, determiner=self._pick(NUMERALS))
        return phrase

    def _participant(self, nouns: Sequence[Noun]) -> Phrase:
        """Someone or something already known. One pronoun a sentence rules out "I help me"."""
        has_pronoun = any(isinstance(word, Pronoun) for word in self._mentioned)
        if lexicon.PEOPLE[0] in nouns and not has_pronoun and self._chance(0.3):
            pronoun = self._pick(lexicon.PRONOUNS)
            self._mentioned.append(pronoun)
            return pronoun
        return self._noun_phrase(nouns, known=True)

    def _noun_phrase(self, nouns: Sequence[Noun], known: bool = False) -> NounPhrase:
        noun = self._pick([noun for noun in nouns if noun not in self._mentioned])
        self._mentioned.append(noun)
        determiner = self._pick([d for d in noun.determiners if not known or d not in (A, BARE)])
        is_plural = noun.plural is not None and self._chance(0.3)
        adjective = (
            self._pick(noun.adjectives) if noun.adjectives and self._chance(0.35) else NOTHING
        )
        return NounPhrase(
            noun, BARE if is_plural and determiner == A else determiner, adjective, is_plural
        )

    # Only random() is promised to give the same numbers in every version of Python.

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _pick(self, choices: Sequence[T]) -> T:
        return choices[int(self._random.random() * len(choices))]
