"""Word order. German moves the finite verb around a middle field that stays as it is."""

from dataclasses import dataclass

from .nouns import Case, NounPhrase, Pair, Phrase, words
from .verbs import Place, VerbGroup

NOTHING = Pair()
CONTRACTIONS = {"in dem": "im", "in das": "ins", "zu dem": "zum", "zu der": "zur"}


def say_place(place: Place, phrase: NounPhrase) -> Pair:
    said = phrase.say(place.case)
    article, rest = said.de.split(maxsplit=1)
    start = words(place.preposition.de, article)
    return Pair(words(place.preposition.en, said.en), words(CONTRACTIONS.get(start, start), rest))


@dataclass(frozen=True)
class Clause:
    subject: Phrase
    verb: VerbGroup
    objects: tuple[tuple[Phrase, Case], ...] = ()  # The dative first.
    complement: Pair = NOTHING  # A place, or an adjective after "to be".
    time: Pair = NOTHING
    is_negated: bool = False

    def statement(self) -> Pair:
        subject = self.subject.say(Case.NOMINATIVE)
        return Pair(
            words(subject.en, self._english_verb(), self._english_rest()),
            words(subject.de, self.verb.finite, self._middle_field(), self._verb_end()),
        )

    def after(self, opening: Pair) -> Pair:
        """Verb second: whatever opens the sentence sends the German subject behind the verb."""
        return Pair(words(opening.en, self.statement().en), words(opening.de, self._inverted()))

    def question(self, word: Pair = NOTHING) -> Pair:
        subject, negation = self.subject.say(Case.NOMINATIVE), "not" if self.is_negated else ""
        english = words(self.verb.auxiliary, subject.en, negation, self.verb.rest)
        return Pair(words(word.en, english, self._english_rest()), words(word.de, self._inverted()))

    def subordinate(self, conjunction: Pair) -> Pair:
        """Verb last, where it joins its particle again."""
        subject = self.subject.say(Case.NOMINATIVE)
        verbs = words(self.verb.nonfinite, self.verb.particle + self.verb.finite)
        return Pair(
            words(conjunction.en, self.statement().en),
            words(conjunction.de, subject.de, self._middle_field(), verbs),
        )

    def _english_verb(self) -> str:
        if not self.is_negated:
            return self.verb.plain
        return words(self.verb.auxiliary, "not", self.verb.rest).replace("can not", "cannot")

    def _english_rest(self) -> str:
        objects = (phrase.say(case).en for phrase, case in self.objects)
        return words(*objects, self.complement.en, self.time.en)

    def _inverted(self) -> str:
        subject = self.subject.say(Case.NOMINATIVE)
        return words(self.verb.finite, subject.de, self._middle_field(), self._verb_end())

    def _middle_field(self) -> str:
        """Definite objects precede the time. Indefinite ones follow it, and negate with "kein"."""
        known = [phrase.say(case).de for phrase, case in self.objects if phrase.is_definite]
        new = [
            phrase.say(case, self.is_negated).de
            for phrase, case in self.objects
            if not phrase.is_definite
        ]
        negation = "nicht" if self.is_negated and not new else ""
        return words(*known, self.time.de, *new, negation, self.complement.de)

    def _verb_end(self) -> str:
        return words(self.verb.particle, self.verb.nonfinite)
