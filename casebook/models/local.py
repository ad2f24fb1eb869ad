"""`local/…`: a model in this process. One thread loads it and answers the waiting calls in batches."""

import asyncio
import contextlib
import queue
import threading
import time
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Any

from casebook.errors import Fault, Refused
from casebook.models.local_generation import Generator
from casebook.models.model import ModelSpec
from casebook.models.replies import Completion, reply_of
from casebook.prompts import Prompt, Reply, Sampling
from casebook.text import excerpt

DEFAULT_TOKEN_LIMIT = 512
_GATHER_SECONDS = 0.05
_PROMPT_TOKENS_PER_BATCH = 8192  # padding included
_CLOSING_SECONDS = 10


@dataclass(eq=False)
class _PendingCall:
    spec: ModelSpec
    prompt: Prompt
    limit: int
    options: dict[str, Any]
    result: Future[Completion] = field(default_factory=Future)
    unwanted: threading.Event = field(default_factory=threading.Event)

    def settle(self, outcome: Completion | Fault) -> None:
        with contextlib.suppress(InvalidStateError):  # it was cancelled, or is settled
            if isinstance(outcome, Fault):
                self.result.set_exception(outcome)
            else:
                self.result.set_result(outcome)


class LocalWorker:
    """All of a pool's local models take turns on it, since each would use every core."""

    def __init__(self, largest_batch: int) -> None:
        self._largest_batch = largest_batch
        self._arrivals: queue.SimpleQueue[_PendingCall | None] = queue.SimpleQueue()
        self._generators: dict[str, Generator | str] = {}  # or why it could not be loaded
        self._waiting: list[_PendingCall] = []
        self._closed = threading.Event()
        self._loading = False
        # A daemon, so that Ctrl-C need not wait for a download.
        self._thread = threading.Thread(target=self._serve, name="casebook-local-models", daemon=True)
        self._thread.start()

    def submit(self, job: _PendingCall) -> None:
        self._arrivals.put(job)

    def close(self) -> None:
        self._closed.set()
        self._arrivals.put(None)
        # torch aborts a process that exits while another thread computes, or frees a model.
        if not self._loading:
            self._thread.join(_CLOSING_SECONDS)

    def _serve(self) -> None:
        while not self._closed.is_set():
            self._gather(wait=not self._waiting)
            if not self._waiting:
                continue
            first = self._waiting[0]
            generator = self._load(first.spec)
            self._gather(wait=False)
            alike = [
                job
                for job in self._waiting
                if (job.spec, job.limit, job.options) == (first.spec, first.limit, first.options)
            ]
            taken = alike if self._closed.is_set() else self._answer(generator, alike)
            self._waiting = [job for job in self._waiting if job not in taken]

    def _gather(self, wait: bool) -> None:
        """Calls that were made together arrive a moment apart, and should share a batch."""
        with contextlib.suppress(queue.Empty):
            job = self._arrivals.get(timeout=None if wait else _GATHER_SECONDS)
            while job:
                self._waiting.append(job)
                job = self._arrivals.get(timeout=_GATHER_SECONDS)
        self._waiting = [job for job in self._waiting if not job.unwanted.is_set()]

    def _load(self, spec: ModelSpec) -> Generator | str:
        source = spec.model.removeprefix("local/")
        if source not in self._generators:
            self._loading = True
            try:
                self._generators[source] = Generator(source)
            except Exception as error:
                self._generators[source] = (
                    f"{spec.name} could not be loaded: {excerpt(str(error), 200)} Check the name, and that "
                    "the model is downloaded or huggingface.co can be reached."
                )
            self._loading = False
        return self._generators[source]

    def _answer(self, generator: Generator | str, jobs: list[_PendingCall]) -> list[_PendingCall]:
        """Settle as many of the first jobs as make one batch, and return them."""
        if isinstance(generator, str):
            for job in jobs:
                job.settle(Refused(generator))
            return jobs
        taken: list[_PendingCall] = []
        prompts: list[list[int]] = []
        for job in jobs[: self._largest_batch]:
            try:
                tokens, pictures = generator.encode(job.prompt)
            except Exception as error:
                job.settle(_fault(job, error))
                return [job]
            if pictures:  # models differ in how they would pad pixels, so such a prompt goes alone
                self._generate(generator, [job], [tokens], pictures)
                return [job]
            grown = [*prompts, tokens]
            is_large = len(grown) * max(map(len, grown)) > _PROMPT_TOKENS_PER_BATCH
            # A long prompt must not use up the room that its neighbours have for their replies.
            if taken and (is_large or generator.room(grown) < job.limit):
                break
            taken.append(job)
            prompts = grown
        self._generate(generator, taken, prompts, {})
        return taken

    def _generate(
        self,
        generator: Generator,
        jobs: list[_PendingCall],
        prompts: list[list[int]],
        pictures: dict[str, Any],
    ) -> None:
        problem: object = "it stopped before its reply ended"
        try:
            generator.generate(
                prompts,
                jobs[0].limit,
                jobs[0].options | pictures,
                deliver=lambda row, completion: jobs[row].settle(completion),
                is_unwanted=lambda row: jobs[row].unwanted.is_set() or self._closed.is_set(),
            )
        except Exception as error:
            problem = error
        for job in jobs:
            job.settle(_fault(job, problem))


def _fault(job: _PendingCall, problem: object) -> Fault:
    return Fault(f"{job.spec.name} could not answer: {excerpt(str(problem), 300)}")


class LocalModel:
    def __init__(self, spec: ModelSpec, worker: LocalWorker) -> None:
        self._spec = spec
        self._worker = worker

    @property
    def name(self) -> str:
        return self._spec.name

    async def complete(self, prompt: Prompt, sampling: Sampling) -> Reply:
        if prompt.tools:
            raise Refused(f"{self.name} cannot call tools. Serve it with Ollama or vLLM to use them.")
        job, started = self._job(prompt, sampling), time.perf_counter()
        self._worker.submit(job)
        try:
            completion = await asyncio.wrap_future(job.result)
        finally:
            job.unwanted.set()
        return reply_of(completion, self.name, self._spec.price, started)

    def _job(self, prompt: Prompt, sampling: Sampling) -> _PendingCall:
        options = dict(self._spec.parameters)
        limit, temperature = options.pop("max_tokens", DEFAULT_TOKEN_LIMIT), options.pop("temperature", 0)
        if sampling.temperature is not None:
            temperature = sampling.temperature
        options |= (
            {"do_sample": True, "temperature": float(temperature)} if temperature else {"do_sample": False}
        )
        return _PendingCall(self._spec, prompt, sampling.max_tokens or limit, options)
