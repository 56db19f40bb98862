"""The words, grouped by meaning so that only plausible ones meet."""

from .nouns import BARE, POSSESSIVES, THE, THIS, A, Case, Gender, Noun, Pair, Person, Pronoun
from .verbs import Place, Tense, Verb


def pairs(text: str) -> tuple[Pair, ...]:
    """Reads "old alt, new neu"."""
    return tuple(Pair(*entry.split()) for entry in text.split(",") if entry.strip())


ADJECTIVES = {
    pair.en: pair
    for pair in pairs(
        "old alt, young jung, new neu, big groß, small klein, friendly freundlich, clever klug,"
        "black schwarz, white weiß, red rot, green grün, blue blau, fresh frisch, sweet süß,"
        "hot heiß, cold kalt, long lang, short kurz, beautiful schön, heavy schwer, empty leer"
    )
}

COUNTED = (THE, THE, THE, A, A, THIS)
OWNED = (*COUNTED, *POSSESSIVES)
MASS = (THE, BARE)
WEAK_NOUNS = ("Junge", "Student", "Nachbar")
GENDERS = {"der": Gender.MASCULINE, "die": Gender.FEMININE, "das": Gender.NEUTER}


def nouns(entries: str, adjectives: str, determiners: tuple[Pair, ...] = OWNED) -> tuple[Noun, ...]:
    """Reads "man/men der Mann/Männer, tea der Tee"."""

    def noun(english: str, article: str, german: str) -> Noun:
        singular, *plural = map(Pair, english.split("/"), german.split("/"))
        fitting = tuple(ADJECTIVES[name] for name in adjectives.split())
        is_weak = singular.de in WEAK_NOUNS
        return Noun(
            GENDERS[article], singular, next(iter(plural), None), fitting, determiners, is_weak
        )

    return tuple(noun(*entry.split()) for entry in entries.split(","))


PEOPLE = (
    *nouns("man/men der Mann/Männer, woman/women die Frau/Frauen", "old young friendly", COUNTED),
    *nouns(
        "child/children das Kind/Kinder, boy/boys der Junge/Jungen, girl/girls das Mädchen/Mädchen",
        "small clever friendly",
        COUNTED,
    ),
    *nouns(
        "teacher/teachers der Lehrer/Lehrer, student/students der Student/Studenten,"
        "neighbour/neighbours der Nachbar/Nachbarn, doctor/doctors der Arzt/Ärzte",
        "young new friendly clever",
    ),
    *nouns(
        "brother/brothers der Bruder/Brüder, sister/sisters die Schwester/Schwestern,"
        "mother die Mutter, father der Vater",
        "",
        POSSESSIVES,
    ),
)
PETS = nouns(
    "dog/dogs der Hund/Hunde, cat/cats die Katze/Katzen", "old young big small black white"
)
FOOD = (
    *nouns("apple/apples der Apfel/Äpfel, pear/pears die Birne/Birnen", "green sweet big", COUNTED),
    *nouns("cake/cakes der Kuchen/Kuchen, egg/eggs das Ei/Eier", "fresh small big", COUNTED),
    *nouns("bread das Brot, cheese der Käse", "fresh", MASS),
)
DRINKS = nouns("tea der Tee, coffee der Kaffee, milk die Milch, water das Wasser", "hot cold", MASS)
LETTERS = nouns("letter/letters der Brief/Briefe", "long short", COUNTED)
BOOKS = nouns("book/books das Buch/Bücher, newspaper/newspapers die Zeitung/Zeitungen", "old new")
CLOTHES = nouns(
    "coat/coats der Mantel/Mäntel, jacket/jackets die Jacke/Jacken, shirt/shirts das Hemd/Hemden",
    "old new red green blue black white beautiful",
)
VEHICLES = nouns(
    "car/cars das Auto/Autos, bicycle/bicycles das Fahrrad/Fahrräder", "old new red blue black"
)
CONTAINERS = nouns(
    "bottle/bottles die Flasche/Flaschen, suitcase/suitcases der Koffer/Koffer,"
    "bag/bags die Tasche/Taschen",
    "big small heavy empty green",
)
OPENINGS = nouns(
    "door/doors die Tür/Türen, window/windows das Fenster/Fenster", "big small", (THE,)
)
FURNITURE = nouns(
    "table der Tisch, chair der Stuhl, bed das Bett, bench die Bank", "old new small white", (THE,)
)
ROOMS = nouns("garden der Garten, kitchen die Küche, house das Haus", "big small beautiful", (THE,))
TOWN = nouns("park der Park, city die Stadt, village das Dorf", "old small beautiful", (THE,))
BUILDINGS = nouns("station der Bahnhof, church die Kirche, hotel das Hotel", "old new big", (THE,))

FLAT_THINGS = LETTERS + BOOKS + CLOTHES
GOODS = BOOKS + CLOTHES + VEHICLES
ANIMATE = PEOPLE + PETS


def two_way(prepositions: str, case: Case, places: tuple[Noun, ...]) -> tuple[Place, ...]:
    """These prepositions take the dative for a position and the accusative for a goal."""
    return tuple(Place(preposition, case, places) for preposition in pairs(prepositions))


INDOORS = two_way("in in", Case.DATIVE, ROOMS)
IN_TOWN = two_way("in in", Case.DATIVE, TOWN)
OUTSIDE = two_way("behind hinter, beside neben", Case.DATIVE, BUILDINGS)
ON_FURNITURE = two_way("on auf, under unter, beside neben", Case.DATIVE, FURNITURE)
ONTO_FURNITURE = two_way("on auf, under unter, beside neben", Case.ACCUSATIVE, FURNITURE)
INTO_ROOMS = two_way("into in", Case.ACCUSATIVE, ROOMS)
INTO_TOWN = two_way("into in", Case.ACCUSATIVE, TOWN)
TO_BUILDINGS = (Place(Pair("to", "zu"), Case.DATIVE, BUILDINGS),)
THROUGH_TOWN = (Place(Pair("through", "durch"), Case.ACCUSATIVE, TOWN),)

HUNGRY, THIRSTY, TIRED, ILL = pairs("hungry hungrig, thirsty durstig, tired müde, ill krank")
MOODS = (HUNGRY, THIRSTY, TIRED, ILL, *pairs("happy glücklich, sad traurig"))

# One verb a line: English, German, who does it, to what, for whom, where.
# fmt: off
VERBS = (
    Verb("eat/eats/eating/ate", "essen/isst/hat gegessen", PEOPLE, FOOD, reason=HUNGRY),
    Verb("drink/drinks/drinking/drank", "trinken/trinkt/hat getrunken", PEOPLE, DRINKS,
         reason=THIRSTY),
    Verb("read/reads/reading/read", "lesen/liest/hat gelesen", PEOPLE, BOOKS + LETTERS),
    Verb("write/writes/writing/wrote", "schreiben/schreibt/hat geschrieben", PEOPLE, LETTERS),
    Verb("buy/buys/buying/bought", "kaufen/kauft/hat gekauft", PEOPLE, GOODS + FOOD),
    Verb("sell/sells/selling/sold", "verkaufen/verkauft/hat verkauft", PEOPLE, GOODS),
    Verb("wash/washes/washing/washed", "waschen/wäscht/hat gewaschen", PEOPLE, CLOTHES + VEHICLES),
    Verb("repair/repairs/repairing/repaired", "reparieren/repariert/hat repariert", PEOPLE,
         VEHICLES + OPENINGS),
    Verb("visit/visits/visiting/visited", "besuchen/besucht/hat besucht", PEOPLE, PEOPLE),
    Verb("know/knows/knowing/knew", "kennen/kennt/hat gekannt", PEOPLE, PEOPLE, is_state=True),
    Verb("see/sees/seeing/saw", "sehen/sieht/hat gesehen", ANIMATE, ANIMATE, is_state=True),
    Verb("need/needs/needing/needed", "brauchen/braucht/hat gebraucht", PEOPLE, GOODS + CONTAINERS,
         is_state=True),
    # Separable verbs.
    Verb("open/opens/opening/opened", "auf|machen/macht/hat aufgemacht", PEOPLE,
         OPENINGS + CONTAINERS),
    Verb("close/closes/closing/closed", "zu|machen/macht/hat zugemacht", PEOPLE, OPENINGS),
    Verb("call/calls/calling/called", "an|rufen/ruft/hat angerufen", PEOPLE, PEOPLE),
    Verb("invite/invites/inviting/invited", "ein|laden/lädt/hat eingeladen", PEOPLE, PEOPLE),
    Verb("put on/puts on/putting on/put on", "an|ziehen/zieht/hat angezogen", PEOPLE, CLOTHES),
    Verb("arrive/arrives/arriving/arrived", "an|kommen/kommt/ist angekommen", PEOPLE,
         places=IN_TOWN),
    # Dative objects.
    Verb("help/helps/helping/helped", "helfen/hilft/hat geholfen", PEOPLE, dative=PEOPLE),
    Verb("thank/thanks/thanking/thanked", "danken/dankt/hat gedankt", PEOPLE, dative=PEOPLE),
    Verb("give/gives/giving/gave", "geben/gibt/hat gegeben", PEOPLE, BOOKS + FOOD, PEOPLE),
    Verb("show/shows/showing/showed", "zeigen/zeigt/hat gezeigt", PEOPLE, GOODS + LETTERS, PEOPLE),
    Verb("bring/brings/bringing/brought", "bringen/bringt/hat gebracht", PEOPLE, DRINKS + FOOD,
         PEOPLE),
    # Positions.
    Verb("sleep/sleeps/sleeping/slept", "schlafen/schläft/hat geschlafen", ANIMATE, places=INDOORS,
         reason=TIRED),
    Verb("play/plays/playing/played", "spielen/spielt/hat gespielt", ANIMATE, places=INDOORS),
    Verb("work/works/working/worked", "arbeiten/arbeitet/hat gearbeitet", PEOPLE,
         places=INDOORS + IN_TOWN),
    Verb("wait/waits/waiting/waited", "warten/wartet/hat gewartet", ANIMATE, places=OUTSIDE),
    Verb("lie/lies/lying/lay", "liegen/liegt/hat gelegen", FLAT_THINGS + PETS, places=ON_FURNITURE),
    # Goals. What is put down decides between "legen" and "stellen".
    Verb("go/goes/going/went", "gehen/geht/ist gegangen", PEOPLE,
         places=INTO_ROOMS + INTO_TOWN + TO_BUILDINGS),
    Verb("run/runs/running/ran", "rennen/rennt/ist gerannt", ANIMATE,
         places=INTO_ROOMS + THROUGH_TOWN),
    Verb("carry/carries/carrying/carried", "tragen/trägt/hat getragen", PEOPLE, CONTAINERS,
         places=INTO_ROOMS + TO_BUILDINGS),
    Verb("put/puts/putting/put", "legen/legt/hat gelegt", PEOPLE, FLAT_THINGS,
         places=ONTO_FURNITURE),
    Verb("put/puts/putting/put", "stellen/stellt/hat gestellt", PEOPLE, CONTAINERS,
         places=ONTO_FURNITURE),
)
# fmt: on

# Verbs that introduce a clause, with their conjunction.
THAT, WHETHER = pairs("that dass, whether ob")
REPORTS = (
    (Verb("say/says//", "sagen/sagt/", PEOPLE, is_state=True), THAT),
    (Verb("believe/believes//", "glauben/glaubt/", PEOPLE, is_state=True), THAT),
    (Verb("ask/asks//", "fragen/fragt/", PEOPLE, is_state=True), WHETHER),
)
BECAUSE, ALTHOUGH = pairs("because weil, although obwohl")
WHY, WHEN = pairs("why warum, when wann")

TODAY, NOW, YESTERDAY, TOMORROW = pairs(
    "today heute, now jetzt, yesterday gestern, tomorrow morgen"
)
DAYS = tuple(
    Pair(f"on {day.en}", f"am {day.de}")
    for day in pairs("Monday Montag, Friday Freitag, Sunday Sonntag")
)
TIMES = {
    Tense.PRESENT: (TODAY, NOW),
    Tense.PAST: (YESTERDAY, YESTERDAY, TODAY, *DAYS),
    **dict.fromkeys((Tense.FUTURE, Tense.CAN, Tense.MUST, Tense.WANT), (TODAY, TOMORROW, *DAYS)),
}


def pronoun(person: Person, forms: str) -> Pronoun:
    nominative, accusative, dative = pairs(forms)
    return Pronoun(person, (nominative, accusative, dative))


HE = pronoun(Person.ER, "he er, him ihn, him ihm")
SHE = pronoun(Person.ER, "she sie, her sie, her ihr")
THEY = pronoun(Person.WIR, "they sie, them sie, them ihnen")
WHO = pronoun(Person.ER, "who wer, whom wen, whom wem")
PRONOUNS = (
    pronoun(Person.ICH, "I ich, me mich, me mir"),
    pronoun(Person.DU, "you du, you dich, you dir"),
    pronoun(Person.WIR, "we wir, us uns, us uns"),
    HE,
    SHE,
    THEY,
)
