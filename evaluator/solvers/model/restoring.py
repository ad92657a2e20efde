"""Puts the originals back into a request that litellm has translated.

litellm flattens a model's turn into one chat message, which loses the order of its blocks, and
fields such as signatures. Providers check those, and models do worse without them.
"""

import json
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from evaluator.solvers.model.protocols import Json, WireProtocol, protocol_at
from evaluator.solvers.originals import ORIGINAL, UNTRANSLATED, Untranslated


@dataclass
class Originals:
    """Of one call."""

    turns: Sequence[Sequence[Json]]
    """For each unbroken series of the assistant's messages, the originals that are known."""
    untranslated: Untranslated | None
    protocol: WireProtocol | None = field(default=None, init=False)
    """Known once the request has gone out."""
    passed_through: bool = field(default=False, init=False)

    @classmethod
    def taken_from(cls, arguments: Json) -> "Originals":
        """Leaves only what litellm takes."""
        messages = arguments["messages"]
        series = groupby(messages, lambda message: message.get("role") == "assistant")
        turns = [[m[ORIGINAL] for m in said if ORIGINAL in m] for is_ai, said in series if is_ai]
        arguments["messages"] = [{k: v for k, v in m.items() if k != ORIGINAL} for m in messages]
        return cls(turns, arguments.pop(UNTRANSLATED, None))

    def rewrite(self, path: str, headers: MutableMapping[str, str], data: bytes) -> bytes:
        self.protocol = protocol = protocol_at(path)
        # AWS's signature covers the body.
        if not protocol or headers.get("authorization", "").startswith("AWS4"):
            return data
        own = self.untranslated
        # Vertex AI serves Claude at another path, and with fewer features.
        if own and own.protocol == protocol.name and path.endswith(f"/{protocol.name}"):
            self.passed_through = True
            betas = dict.fromkeys([*headers.get("anthropic-beta", "").split(","), *own.betas])
            if any(betas):
                headers["anthropic-beta"] = ",".join(filter(None, betas))
            body = {k: v for k, v in json.loads(data).items() if k not in own.fields}
            body |= {k: v for k, v in own.fields.items() if v is not None}
        elif any(self.turns):
            body = json.loads(data)
            body[protocol.conversation] = list(
                self._restored(protocol, body[protocol.conversation])
            )
        else:
            return data
        return json.dumps(body).encode()

    def of_response(self, text: str) -> tuple[Json | None, Json | None]:
        """The model's turn, and the whole body if the request was passed through."""
        if not self.protocol:
            return None, None
        body = self.protocol.whole(text)
        entries = self.protocol.turn_in(body)
        turn = {"protocol": self.protocol.name, "entries": entries} if entries else None
        return turn, body if self.passed_through else None

    def _restored(self, protocol: WireProtocol, conversation: list[Json]) -> Iterator[Json]:
        series = [(k, list(each)) for k, each in groupby(conversation, protocol.is_the_models)]
        # If litellm left a turn out, nothing says which.
        is_aligned = sum(is_models for is_models, _ in series) == len(self.turns)
        turns = iter(self.turns if is_aligned else ())
        ids: dict[object, object] = {}
        for is_models, entries in series:
            if not is_models:
                yield from (_relinked(protocol, entry, ids) for entry in entries)
                continue
            known = [each for each in next(turns, ()) if each["protocol"] == protocol.name]
            turn = json.loads(json.dumps([entry for each in known for entry in each["entries"]]))
            turn = protocol.resent(turn, entries) if turn else entries
            ids = dict(zip(_call_ids(protocol, entries), _call_ids(protocol, turn), strict=False))
            yield from turn


def _call_ids(protocol: WireProtocol, entries: Sequence[Json]) -> list[object]:
    return [call.get(protocol.call_id) for entry in entries for call in protocol.calls(entry)]


def _relinked(protocol: WireProtocol, entry: Json, ids: Mapping[object, object]) -> Json:
    """A translation may have changed the id of a call, or made one up."""
    for result in protocol.results(entry):
        given = result.pop(protocol.result_id, None)
        if (original := ids.get(given, given) if given else None) is not None:
            result[protocol.result_id] = original
    return entry
