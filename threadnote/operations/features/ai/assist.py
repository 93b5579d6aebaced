"""A model's help with a weak recall. It is loaded only when AI is on and confidence is not high.

The plain recall finishes before anything here runs, and is the fallback on any failure.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeAlias

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.model import AskProblem, Model
from threadnote.operations.features.ai.answers import Suggestions, answered
from threadnote.operations.features.ai.provider import model_in_use
from threadnote.operations.search.request import Question, Recall, Recalled
from threadnote.pure.ai import rerank, rewrites
from threadnote.pure.ai.problems import TooSlow
from threadnote.pure.ai.rewrites import MOST_CANDIDATES
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.uri import SCHEME
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.search.budget import within
from threadnote.pure.search.hits import Hit

# Runs only the ranking, on the local store: a rewritten query names notes, so it must not be sent
# to another server.
Ranker: TypeAlias = Callable[[Recall], Awaitable[Outcome[tuple[Question, Recalled], Problem]]]

_HITS_A_REWRITE = 3
_NOTHING_RELEVANT = (
    "Nothing is known about this: the model found no match to be relevant. "
    "For the nearest notes, however weak, try --threshold 0."
)


async def assisted(env: Env, request: Recall, plain: Recalled, rank: Ranker) -> Recalled:
    """Improve the `plain` result with the model. On failure, return it with a warning added."""
    if not request.query.strip():
        return plain
    model = await model_in_use(env)
    helped = (
        model
        if isinstance(model, Failure)
        else await _AssistedRecall(env, model.unwrap(), request, plain, rank).run()
    )
    if isinstance(helped, Success):
        return helped.unwrap()
    warning = f"The model was left out of this recall. {helped.failure().message}"
    return evolve(plain, warnings=(*plain.warnings, warning))


@frozen
class _AssistedRecall:
    env: Env
    model: Model
    request: Recall
    plain: Recalled
    rank: Ranker

    @fallible
    async def run(self, ok: Ok[AskProblem | TooSlow]) -> Recalled:
        queries = ok(await self._rewrites())
        hits = await self._widened(queries or ())
        # A threshold of 0 asks for the best matches however weak, so none is dropped.
        if not (self.model.is_local and hits) or self.request.threshold == 0:
            return self._result(hits)
        window = hits[:MOST_CANDIDATES]
        prompt = rerank.keeping_prompt(self._about, window)
        ids = ok(
            await answered(
                self.env, self.model, prompt, window, lambda reply: rerank.kept_ids(reply, window)
            )
        )
        if ids is None:
            return self.plain
        return self._result(rerank.keep_chosen(window, self.plain.results, ids))

    @property
    def _about(self) -> dict[str, Any]:
        return rewrites.asked(self.request.query, self.plain.project)

    async def _rewrites(self) -> Outcome[Suggestions, AskProblem | TooSlow]:
        """Get alternative queries: the names of notes a local model picks, or else rewrites."""
        query, most = self.request.query, rewrites.rewrites_allowed(self.plain.confidence.level)
        shortlist = await self._shortlist() if self.model.is_local else []
        if self.model.is_local and not shortlist:
            return Success(())
        if shortlist:
            picked = await answered(
                self.env,
                self.model,
                rewrites.picking_prompt(self._about, shortlist, most),
                shortlist,
                lambda reply: rewrites.picked_names(reply, query, most, shortlist),
            )
            if picked != Success(()):
                return picked
        return await answered(
            self.env,
            self.model,
            rewrites.rewriting_prompt(self._about, shortlist, most),
            shortlist,
            lambda reply: Success(rewrites.usable(reply.queries, query, most, shortlist)),
        )

    async def _shortlist(self) -> list[Hit]:
        """List the candidate notes to show the model: the best matches, then the newest.

        The newest are included because a query may share no word with its answer.
        """
        request = self.request
        hits = await self._search(request, MOST_CANDIDATES, 0)
        if len(hits) < MOST_CANDIDATES:
            # An empty query lists a folder. Giving a URI makes recall ignore the cwd, so pass the
            # cwd's project explicitly.
            project = request.project or self.plain.project
            listing = evolve(request, query="", uri=request.uri or SCHEME, project=project)
            hits += await self._search(listing, MOST_CANDIDATES, 0)
        return list({hit.id: hit for hit in hits}.values())[:MOST_CANDIDATES]

    async def _widened(self, queries: Sequence[str]) -> list[Hit]:
        request = self.request
        found = {
            query: await self._search(evolve(request, query=query), _HITS_A_REWRITE, None)
            for query in queries
        }
        deeper = await self._search(request, MOST_CANDIDATES, request.threshold)
        hits = rerank.merged(self.plain.results, deeper, found)
        return [hit for hit in hits if hit.score >= (request.threshold or 0)]

    async def _search(self, request: Recall, limit: int, threshold: float | None) -> list[Hit]:
        ranked = await self.rank(evolve(request, limit=limit, threshold=threshold, budget=None))
        return [] if isinstance(ranked, Failure) else list(ranked.unwrap()[1].results)

    def _result(self, hits: Sequence[Hit]) -> Recalled:
        plain, request = self.plain, self.request
        hits = (within(request.budget, hits, ()) if request.budget else hits)[: request.limit]
        if not hits and plain.results:
            confidence = rerank.NONE_RELEVANT
            return evolve(plain, results=(), confidence=confidence, message=_NOTHING_RELEVANT)
        if not hits:
            return plain
        unknown = plain.confidence.level == "no_answer" and not plain.results
        confidence = rerank.FOUND_BY_REWRITE if unknown else plain.confidence
        return evolve(plain, results=tuple(hits), confidence=confidence, message=None)
