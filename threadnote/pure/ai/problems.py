"""What can go wrong between us and a language model."""

from attrs import frozen

from threadnote.pure.outcome import Blame, Problem


@frozen
class Misconfigured(Problem):
    code = "ai_misconfigured"

    setting: str
    reason: str

    @property
    def message(self) -> str:
        return f"{self.setting} {self.reason}."


class NoModel(Problem):
    __slots__ = ()
    code = "no_model"
    blame = Blame.MISSING

    @property
    def message(self) -> str:
        return (
            "No language model is turned on. Run `threadnote local-ai install` or "
            "`threadnote local-ai enable`, or set THREADNOTE_EFFECT_AI=1 and name a provider."
        )


class NotInstalled(Problem):
    __slots__ = ()
    code = "local_ai_not_installed"
    blame = Blame.MISSING

    @property
    def message(self) -> str:
        return "Local AI is not installed. Run `threadnote local-ai install`."


@frozen
class ModelIsRemote(Problem):
    """The request was refused because it would send notes off this machine. None was sent."""

    code = "model_is_remote"

    model: str
    advice: str

    @property
    def message(self) -> str:
        return f"{self.model} does not run on this machine, so it was sent no notes. {self.advice}"


@frozen
class BadReply(Problem):
    """The model answered, but not as it was asked to. `reason` never quotes the answer."""

    code = "bad_reply"

    reason: str

    @property
    def message(self) -> str:
        return f"The model's reply {self.reason}. A larger model may do better."


@frozen
class ModelRaised(Problem):
    """The model raised an exception. Only its `kind` is kept: its text may quote a key or note."""

    code = "model_raised"

    kind: str

    @property
    def message(self) -> str:
        return f"The model raised {self.kind}. To say more, have `complete` return a Failure."


@frozen
class TooSlow(Problem):
    """A stage of a recall gave up on the model."""

    code = "model_too_slow"

    seconds: float

    @property
    def message(self) -> str:
        return f"It had not answered in {self.seconds:g} s, and may still be starting."


@frozen
class NoInferenceServer(Problem):
    code = "llama_server_missing"
    blame = Blame.MISSING

    program: str

    @property
    def message(self) -> str:
        return (
            f"{self.program} was not found. It comes with llama.cpp: `brew install llama.cpp`, "
            "`conda install -c conda-forge llama.cpp`, or a build from "
            "https://github.com/ggml-org/llama.cpp/releases. If it is not on your PATH, "
            "give its place to `threadnote local-ai install --llama-server`."
        )


@frozen
class WrongFile(Problem):
    """A model's file is not the one that its size and checksum describe."""

    code = "wrong_model_file"

    place: str
    reason: str

    @property
    def message(self) -> str:
        return (
            f"{self.place} is not the expected model: {self.reason}. Fetch it again; to use "
            "another GGUF file, give `local-ai install` its own --model name and --sha256."
        )


@frozen
class Impostor(Problem):
    """The process on the port does not know our token. It was sent nothing but a challenge."""

    code = "local_ai_impostor"
    blame = Blame.CONFLICT

    port: int

    @property
    def message(self) -> str:
        return (
            f"The program on port {self.port} could not prove that it is this home's local AI. "
            "Stop it, or choose another port with `threadnote local-ai install --port`."
        )


@frozen
class ServiceTrouble(Problem):
    """The local service could not be started or stopped."""

    code = "local_ai_trouble"

    doing: str
    detail: str

    @property
    def message(self) -> str:
        return f"Local AI did not {self.doing}. {self.detail}"
