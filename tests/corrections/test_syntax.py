import pytest

from tfmd.corrections.syntax import Part, parse
from tfmd.errors import TfmdError


def test_lines_have_their_numbers_parts_and_documents():
    text = "# a\r\n\r\n Join: Ada  Byrne|Ada\ndocument b\nmove so [she] said @12 | A\\|B \\@3\n"
    join, move, drop = parse(text + "document *\ndrop me@3 | @ada", "c.txt")
    assert (join.number, join.verb, join.parts) == (3, "join", (Part("Ada Byrne"), Part("Ada")))
    assert move.parts == (Part("she", " so ", " said  ", True, 12), Part("A|B @3"))
    assert drop.parts == (Part("me@3"), Part("@ada"))
    assert [line.document for line in (join, move, drop)] == [None, "b", None]


@pytest.mark.parametrize(
    "line, message",
    [
        ("jion Ada | Eve", "did you mean 'join'"),
        ("rename Ada, Eve", "write it as 'rename Lizzy \\| Elizabeth Bennet'"),
        ("join Ada |", "too few or too many parts"),
        ("move so [she said | Ada", "one pair of brackets"),
        ("rename Ada | Ada [sic]", "no place in the text"),
    ],
)
def test_a_wrong_line_is_refused_with_its_place(line, message):
    with pytest.raises(TfmdError, match=f"^c.txt:2: .*{message}"):
        list(parse(f"drop Tom\n{line}", "c.txt"))
