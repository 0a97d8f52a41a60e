"""Whether the collection can be read, and what it holds."""

from fastapi import Request, Response

from overheard.errors import UnavailableError
from overheard.web import schemas
from overheard.web.answers import answer
from overheard.web.api.replies import api_router, json_reply

router = api_router()


@router.get("/health", response_model=schemas.Health)
async def health(request: Request) -> Response:
    """Whether the collection, if there is one yet, can be read. Needs no token."""
    is_up, _ = await request.app.state.probe()
    if not is_up:
        # Anyone may ask, so the reason, which names the collection's place, is left out.
        raise UnavailableError("The collection cannot be read. /api/info says why.")
    return json_reply({"status": "ok"})


@router.get("/info", response_model=schemas.Info)
def info(request: Request) -> Response:
    """What the collection holds."""
    return answer(request, lambda collection: json_reply(collection.info().row(0, named=True)))
