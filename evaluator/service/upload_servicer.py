"""The call that receives a folder or a file."""

import asyncio
from collections.abc import AsyncIterator

from evaluator_client import v1

from evaluator.config import ServerConfig
from evaluator.errors import InputError
from evaluator.runs.context import ServiceContext
from evaluator.service.access import AccessPolicy
from evaluator.service.errors import Context, map_errors
from evaluator.uploads.receiving import Receiver, TooLargeError, make_room
from evaluator.uploads.sources import DIGEST


class UploadServicer:
    access: AccessPolicy
    services: ServiceContext

    async def Upload(
        self, requests: AsyncIterator[v1.UploadRequest], context: Context
    ) -> v1.UploadResponse:
        async with map_errors(context, v1.UploadRequest()):
            self.access.check_uploading()
            self.access.require_sandbox()
            requests = aiter(requests)
            request = await anext(requests, None)
            if request is None or request.size < 0:
                raise InputError("The first message needs a `name` and a `size`.", "size")
            sources = await self.services.store.runs.sources()
            needed = {digest for source in sources for digest in DIGEST.findall(source)}
            await asyncio.to_thread(_require_room, request.size, self.access.config.server, needed)
            receiver = await asyncio.to_thread(Receiver, request.name, request.size)
            try:
                while request is not None:
                    pieces = ((piece.path, piece.data) for piece in request.pieces)
                    await asyncio.to_thread(receiver.write, pieces)
                    request = await anext(requests, None)
                return v1.UploadResponse(source=await asyncio.to_thread(receiver.finish))
            finally:
                await asyncio.shield(asyncio.to_thread(receiver.discard))


def _require_room(size: int, limits: ServerConfig, needed: set[str]) -> None:
    if size > limits.max_upload_mb << 20:
        raise TooLargeError(
            f"The upload has {size / 2**20:.1f} MiB, and the server takes {limits.max_upload_mb}. "
            "Leave files out, or raise max_upload_mb in its config."
        )
    if not make_room((limits.max_stored_uploads_mb << 20) - size, needed):
        raise TooLargeError(
            "The server has no room for more uploads. Delete runs that use uploads, "
            "or raise max_stored_uploads_mb in its config."
        )
