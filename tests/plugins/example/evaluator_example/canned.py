"""A solver that always replies with the text after the slash in its name."""

from evaluator.plugins import Answer, Reply, Solver, SolverPlugin, SolverRequest, conversation


class Canned(Solver):
    def __init__(self, text: str) -> None:
        self._text = text

    async def answer(self, request: SolverRequest) -> Answer:
        return Answer(await conversation(request), Reply(self._text))

    def conditions(self) -> dict[str, str]:
        return {"canned.version": "1"}


SOLVER = SolverPlugin(lambda options: Canned(options.model.partition("/")[2]))
