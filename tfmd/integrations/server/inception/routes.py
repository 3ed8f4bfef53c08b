"""INCEpTION's external recommender."""

from dataclasses import replace

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from tfmd.errors import TfmdError
from tfmd.integrations.server.inception.cas import Layer, LayerOfDocument
from tfmd.integrations.server.learning.corrections import Changes
from tfmd.integrations.server.refusals import Refusal
from tfmd.integrations.server.service import Service
from tfmd.integrations.server.settings import Options
from tfmd.integrations.server.type_names import relabelled

_TOOL = "INCEpTION"
_WITHOUT_CHAINS = Options.model_validate({"chains": False})  # a recommender can suggest none


class _Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class CasDocument(_Message):
    xmi: str
    document_id: int | str = 0
    user_id: str | None = None


class Metadata(_Message):
    layer: str
    feature: str
    project_id: int | str = 0
    anchoring_mode: str = "tokens"


class Tag(_Message):
    tag: str


class Target(_Message):
    type: str
    feature: str


class Tagset(_Message):
    tags: list[Tag] = Field(default=[], fail_fast=True)
    targets: list[Target] = Field(default=[], fail_fast=True)


class _OfALayer(_Message):
    type_system: str
    metadata: Metadata

    def layer(self) -> Layer:
        if self.metadata.anchoring_mode == "sentences":
            raise TfmdError(
                f"'{self.metadata.layer}' marks whole sentences; choose a layer of tokens"
            )
        return Layer(self.type_system, self.metadata.layer, self.metadata.feature)


class CasRequest(_OfALayer):
    document: CasDocument
    tagsets: list[Tagset] | None = Field(default=None, fail_fast=True)

    def tags(self) -> list[str] | None:
        """Those of the feature's tagset. Without one, it takes any label."""
        target = Target(type=self.metadata.layer, feature=self.metadata.feature)
        tagsets = (tagset for tagset in self.tagsets or [] if target in tagset.targets)
        return [tag.tag for tagset in tagsets for tag in tagset.tags] or None


class CasesRequest(_OfALayer):
    documents: list[CasDocument] = Field(fail_fast=True)


def routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/inception", tags=[_TOOL])

    @router.post("/predict")
    def suggest_for_document(request: CasRequest) -> dict[str, str]:
        """Return the document's XMI, with suggestions on the recommender's layer."""
        model, sent = service.model, request.document
        cas = LayerOfDocument(request.layer(), sent.xmi, f"document {sent.document_id}")
        (found,) = service.find(model, [cas.unannotated()], _WITHOUT_CHAINS).result()
        project, labels = _project(request), model.type_names.among(request.tags())
        service.note_lacking(project, model, labels)
        if request.metadata.anchoring_mode == "singleToken":
            service.notice(f"{project} marks single tokens, so longer mentions are left out")
            found = replace(found, mentions=[m for m in found.mentions if m.start == m.end])
        return {"document": cas.with_suggestions(relabelled(found, labels))}

    @router.post("/train", status_code=204)
    def take_documents(request: CasesRequest) -> Response:
        """With `--learn`, keep the annotations. They are kept also when the answer is 429."""
        if not service.learner:
            service.note_not_learning(_TOOL)
            return Response(status_code=204)
        was_busy = service.learner.is_adapting
        service.learner.take(_changes(request))
        if was_busy:
            raise Refusal(429, "a model is being adapted; these corrections are kept for the next")
        return Response(status_code=204)

    return router


def _project(request: _OfALayer) -> str:
    return f"{_TOOL}'s project {request.metadata.project_id}"


def _changes(request: CasesRequest) -> Changes:
    layer, about, changes = request.layer(), request.metadata, Changes()
    for sent in request.documents:
        name = f"document {sent.document_id}"
        corrected = LayerOfDocument(layer, sent.xmi, name).corrected()
        source = f"{_TOOL}, project {about.project_id}, {about.layer}, {name}, {sent.user_id}"
        changes[source] = [corrected] if corrected else []
    return changes
