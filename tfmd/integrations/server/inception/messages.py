"""What INCEpTION sends, as far as it is read. `/docs` shows each field's docstring."""

from typing import Any

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from tfmd.errors import TfmdError
from tfmd.integrations.server.inception.cas import Layer
from tfmd.integrations.server.settings import Described

_TYPES = (
    '<typeSystemDescription xmlns="http://uima.apache.org/resourceSpecifier"><types>'
    "<typeDescription><name>custom.Mention</name>"
    "<supertypeName>uima.tcas.Annotation</supertypeName><features><featureDescription>"
    "<name>label</name><rangeTypeName>uima.cas.String</rangeTypeName></featureDescription>"
    "<featureDescription><name>inception_internal_predicted</name>"
    "<rangeTypeName>uima.cas.Boolean</rangeTypeName></featureDescription>"
    "</features></typeDescription></types></typeSystemDescription>"
)
_XMI = (
    '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore">'
    '<cas:Sofa xmi:id="1" sofaNum="1" sofaID="_InitialView" sofaString="Ada sold her bicycle."/>'
    '<cas:View sofa="1" members=""/></xmi:XMI>'
)


def _example(**fields: Any) -> ConfigDict:
    fields |= {"typeSystem": _TYPES, "metadata": {"layer": "custom.Mention", "feature": "label"}}
    return ConfigDict(json_schema_extra={"examples": [fields]})


class _Message(Described):
    model_config = ConfigDict(alias_generator=to_camel)


class CasDocument(_Message):
    xmi: str
    """The document, as UIMA's XMI."""
    document_id: int | str = 0
    """Its number in the project."""
    user_id: str | None = None
    """Whose annotations it has."""


class Metadata(_Message):
    layer: str
    """The type name of the recommender's span layer."""
    feature: str
    """The string feature that holds a label."""
    project_id: int | str = 0
    """The project's number."""
    anchoring_mode: str = "tokens"
    """What the layer marks: `characters`, `singleToken` or `tokens`."""


class Tag(_Message):
    tag: str
    """A label."""


class Target(_Message):
    type: str
    """A layer's type name."""
    feature: str
    """One of its features."""


class Tagset(_Message):
    tags: list[Tag] = Field(default=[], fail_fast=True)
    """Its labels."""
    targets: list[Target] = Field(default=[], fail_fast=True)
    """The features that take them."""


class _OfALayer(_Message):
    type_system: str
    """The project's type system, as UIMA's XML."""
    metadata: Metadata
    """What the recommender is for."""

    def layer(self) -> Layer:
        if self.metadata.anchoring_mode == "sentences":
            raise TfmdError(
                f"'{self.metadata.layer}' marks whole sentences; choose a layer of tokens"
            )
        return Layer(self.type_system, self.metadata.layer, self.metadata.feature)


class CasRequest(_OfALayer):
    model_config = _example(document={"xmi": _XMI})

    document: CasDocument
    """The one that needs suggestions."""
    tagsets: list[Tagset] | None = Field(default=None, fail_fast=True)
    """The project's tagsets."""

    def tags(self) -> list[str] | None:
        """Those of the feature's tagset. Without one, it takes any label."""
        target = Target(type=self.metadata.layer, feature=self.metadata.feature)
        tagsets = (tagset for tagset in self.tagsets or [] if target in tagset.targets)
        return [tag.tag for tagset in tagsets for tag in tagset.tags] or None


class CasesRequest(_OfALayer):
    model_config = _example(documents=[])

    documents: list[CasDocument] = Field(fail_fast=True)
    """The annotated documents."""
