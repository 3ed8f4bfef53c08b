"""The English words that attribute speech, and those that address someone."""

from tfmd.languages.english.agreement import HE, SHE


def _forms(verbs: str) -> frozenset[str]:
    """Each regular verb's past, and its present after `she`."""
    forms = set()
    for verb in verbs.split():
        if verb.endswith("y") and verb[-2] not in "aeiou":
            forms |= {f"{verb[:-1]}ied", f"{verb[:-1]}ies"}
        else:
            ending = "es" if verb.endswith(("s", "sh", "ch", "o")) else "s"
            forms |= {f"{verb.removesuffix('e')}ed", verb + ending}
    return frozenset(forms)


ANSWERING = _forms(
    "agree answer assent concur counter echo interject interpose interrupt object reply respond "
    "retort return rejoin"
)
GOING_ON = _forms("add conclude continue persist proceed pursue repeat resume") | {"went", "goes"}
ASKING = _forms("ask demand enquire inquire query question")
THINKING = _forms("muse ponder reflect wonder") | {"thought", "thinks"}
SPEAKING = frozenset().union(
    ANSWERING,
    GOING_ON,
    ASKING,
    THINKING,
    """said says say sez told tells began begins spoke speaks wrote writes sang swore quoth put
    broke admitted begged sobbed snapped""".split(),  # noqa: SIM905
    _forms(
        """acknowledge advise affirm announce argue assert assure bark bawl bellow blurt boom
        breathe call caution chime chuckle claim coax command comment complain concede confess
        confide confirm correct croak cry declare drawl ejaculate emphasise emphasize entreat
        exclaim explain expostulate falter gasp giggle groan growl grumble grunt hiss howl implore
        inform insist lament laugh moan mumble murmur mutter note observe offer order pant plead
        promise prompt propose protest recall remark remind remonstrate report roar scoff scold
        scream shout shriek sigh snarl sneer snort splutter squeak stammer state stress stutter
        suggest tease thunder tweet urge venture volunteer wail warn whimper whine whisper yell"""
    ),
)
FORMS_OF_ADDRESS = {
    word: gender
    for gender, words in {
        HE: "sir mister master lord lordship monsieur man boy lad fellow chap father papa dad "
        "daddy son brother uncle husband",
        SHE: "madam ma'am ma’am madame mademoiselle miss missus lady ladyship woman girl lass "
        "mother mamma mama mum mummy mom daughter sister aunt auntie niece wife",
        0: "dear dearest darling love child friend honey sweetheart doctor captain cousin majesty",
    }.items()
    for word in words.split()
}
"""Words that call to someone without naming them, each with that person's pronoun, if any."""
GENDERED_NOUNS = {
    word: gender
    for word, gender in FORMS_OF_ADDRESS.items()
    if gender and word not in ("fellow", "master", "miss")
} | {"gentleman": HE, "nephew": HE, "hostess": SHE, "widow": SHE}
