"""What English pronouns and titles say about whom they refer to.

Stored linkers depend on these numbers.
"""

NO_PRONOUN, HE, SHE, IT, THEY, I, WE, YOU = range(8)  # noqa: E741
PRONOUN_CLASSES = {
    word: number
    for number, words in {
        HE: "he him his himself",
        SHE: "she her hers herself",
        IT: "it its itself",
        THEY: "they them their theirs themselves 'em ’em",
        I: "i me my mine myself",
        WE: "we us our ours ourselves",
        YOU: "you your yours yourself yourselves thou thee thy thine thyself ye",
    }.items()
    for word in words.split()
}
TITLES = {
    word: gender
    for gender, words in {
        HE: "mr mister sir lord master king prince duke count earl baron uncle father brother "
        "monsieur herr signor don",
        SHE: "mrs miss ms lady madam madame mme mademoiselle mlle dame queen princess duchess "
        "countess baroness aunt mother sister frau signora widow",
        0: "dr doctor prof professor captain capt colonel col general major lieutenant sergeant "
        "admiral judge rev reverend president senator governor inspector cousin",
    }.items()
    for word in words.split()
}
"""Each with the pronoun that it calls for, if any."""
GENDER_PAIRS = [
    pair.split("/")
    for pair in "he/she his/her man/woman boy/girl father/mother son/daughter king/queen "  # noqa: SIM905
    "brother/sister husband/wife mr/mrs".split()
]
COURTESY_TITLES = frozenset({"mr", "mrs", "miss", "ms", "dr", "sir"})
CONJUNCTIONS = frozenset({"and", "or", "nor", "&"})
FUNCTION_WORDS = CONJUNCTIONS.union(
    PRONOUN_CLASSES,
    "a an the this that these those 's ’s of in on at to for from with by about as which who "  # noqa: SIM905
    "whom whose is was are were be been has had have not but so".split(),
)
