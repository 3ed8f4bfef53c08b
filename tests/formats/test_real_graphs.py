"""Networks against the schemas of GEXF 1.2 and GraphML, which JGraphT ships: make check-graphs."""

import os
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import etree
from marked_texts import linked

from tfmd import Section
from tfmd.formats import write_documents

pytestmark = pytest.mark.graphs


@pytest.mark.parametrize("format", ["gexf", "graphml"])
@pytest.mark.parametrize(
    "flag", ["--by-chapter", "--across", "--kind=named_with", "--min-weight=9"]
)
def test_a_network_fits_the_schema(tfmd, format, flag):
    (jar,) = Path(os.environ["TFMD_TEST_TOOL"]).glob("*.jar")
    with zipfile.ZipFile(jar) as archive:
        archive.extractall(members=[name for name in archive.namelist() if name.endswith(".xsd")])
    document = linked("{Ada|a} met {Tom|t}. “<<Come in.|a t>>”")
    chapter = Section("chapter", 1, "One", 0, len(document.text))
    write_documents([replace(document, sections=[chapter])], "a.jsonlines")
    tfmd.must("network", "a.jsonlines", flag, "-o", f"g.{format}")
    etree.XMLSchema(file=f"{format}.xsd").assertValid(etree.parse(f"g.{format}"))
