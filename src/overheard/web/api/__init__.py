"""The JSON API. A handler's docstring is its entry in the OpenAPI description."""

from fastapi import APIRouter

from overheard.web.api import annotations, artists, on_air, review, search, status

router = APIRouter(
    routes=[
        route
        for module in (status, search, artists, annotations, on_air, review)
        for route in module.router.routes
    ]
)
