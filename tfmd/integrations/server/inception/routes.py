"""INCEpTION's external recommender."""

from dataclasses import replace

from fastapi import APIRouter, Request
from fastapi.responses import Response
from starlette.concurrency import run_in_threadpool

from tfmd.integrations.server.inception.cas import LayerOfDocument
from tfmd.integrations.server.inception.messages import CasesRequest, CasRequest
from tfmd.integrations.server.learning.corrections import Changes, Correction
from tfmd.integrations.server.refusals import Refusal
from tfmd.integrations.server.service import Service
from tfmd.integrations.server.settings import Options
from tfmd.integrations.server.type_names import relabelled

_TOOL = "INCEpTION"
_WITHOUT_CHAINS = Options.model_validate({"chains": False})  # a recommender can suggest none


def routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/inception", tags=[_TOOL])

    @router.post("/predict")
    async def suggest_for_document(request: CasRequest, client: Request) -> dict[str, str]:
        """Return the document's XMI, with suggestions on the recommender's layer."""
        model, sent = service.model, request.document
        layer, name = await run_in_threadpool(request.layer), f"document {sent.document_id}"
        cas = await run_in_threadpool(LayerOfDocument, layer, sent.xmi, name)
        text = await run_in_threadpool(cas.unannotated)
        (found,) = await service.find(client, model, [text], _WITHOUT_CHAINS)
        project, labels = _project(request), model.type_names.among(request.tags())
        service.note_lacking(project, model, labels)
        if request.metadata.anchoring_mode == "singleToken":
            service.notice(f"{project} marks single tokens, so longer mentions are left out")
            found = replace(found, mentions=[m for m in found.mentions if m.start == m.end])
        return {
            "document": await run_in_threadpool(cas.with_suggestions, relabelled(found, labels))
        }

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


def _project(request: CasRequest) -> str:
    return f"{_TOOL}'s project {request.metadata.project_id}"


def _changes(request: CasesRequest) -> Changes:
    layer, about, changes = request.layer(), request.metadata, Changes()
    for sent in request.documents:
        name = f"document {sent.document_id}"
        corrected = LayerOfDocument(layer, sent.xmi, name).corrected()
        source = f"{_TOOL}, project {about.project_id}, {about.layer}, {name}, {sent.user_id}"
        changes[source] = Correction([corrected] if corrected else [])
    return changes
