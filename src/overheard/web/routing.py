"""A route that checks all its query parameters in one call."""

import inspect
from collections.abc import Callable, Coroutine
from typing import Any, get_origin

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError, create_model


class QueryRoute(APIRoute):
    """For handlers that take ``request`` and query parameters, and return a ``Response``.

    FastAPI inspects each parameter's type again on every request, which takes as long as a search
    of the posts. It still writes the OpenAPI description, and reads any request with a body.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        if self.body_field or inspect.iscoroutinefunction(self.endpoint):
            return super().get_route_handler()
        fields: dict[str, Any] = {
            name: (given.annotation, ... if given.default is given.empty else given.default)
            for name, given in inspect.signature(self.endpoint).parameters.items()
            if name != "request"
        }
        parameters = create_model(self.name, **fields)
        endpoint: Callable[..., Response] = self.endpoint

        lists = [n for n, f in parameters.model_fields.items() if get_origin(f.annotation) is list]

        async def handle(request: Request) -> Response:
            given = request.query_params
            repeated = {name: given.getlist(name) for name in lists if name in given}
            try:
                values = parameters.model_validate(dict(given) | repeated)
            except ValidationError as error:
                problems = [one | {"loc": ("query", *one["loc"])} for one in error.errors()]
                raise RequestValidationError(problems) from None
            return await run_in_threadpool(endpoint, request, **vars(values))

        return handle
