"""local-ai install, model switch and uninstall."""

import re
import sys
from pathlib import Path
from typing import Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.download import DownloadProblem, download, verify
from threadnote.effects.env import Env
from threadnote.operations.features.ai import service
from threadnote.operations.features.ai.control import LocalAiStatus, current_status, switch_off
from threadnote.operations.features.ai.folder import Folder, HasFolder
from threadnote.operations.features.ai.local_servers import detached, locked
from threadnote.operations.features.ai.service import ServiceProblem
from threadnote.operations.fields import as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.ai.installation import (
    PINNED,
    Download,
    Installation,
    ModelFile,
    pinned_download,
)
from threadnote.pure.ai.problems import Misconfigured, NoInferenceServer
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec

InstallProblem: TypeAlias = ServiceProblem | DownloadProblem | Invalid

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


@frozen(kw_only=True)
class InstallLocalAi:
    model: Annotated[
        str | None,
        Spec(f"Its name. By default the one in use, else {PINNED} (4.6 GB).", maximum=100),
    ] = None
    model_path: Annotated[
        Path | None, Spec("Verify this GGUF file and use it where it is, instead of downloading.")
    ] = field(default=None, converter=as_optional_path)
    sha256: Annotated[
        str | None, Spec("The checksum of a model of your own.", minimum=64, maximum=64)
    ] = None
    size: Annotated[int | None, Spec("Its size in bytes; needed with url.", minimum=1)] = None
    url: Annotated[str | None, Spec("Where to download it from.", maximum=2000)] = None
    port: Annotated[
        int | None, Spec("The port on 127.0.0.1; at first, 1934.", minimum=1, maximum=65535)
    ] = None
    llama_server: Annotated[Path | None, Spec("The program, if it is not on your PATH.")] = field(
        default=None, converter=as_optional_path
    )
    start: Annotated[bool, Spec("Start the service now.")] = True


@frozen(kw_only=True)
class _ModelSource:
    """A model's file: where it is or will be, and where to get it if it is not there."""

    name: str
    path: Path
    size: int | None
    sha256: str
    url: str | None = None


@operation(InstallLocalAi, "executes", upkeep=True)
@fallible
async def install(ok: Ok[InstallProblem], env: Env, request: InstallLocalAi) -> LocalAiStatus:
    """Download or adopt a model, verify it, and turn local AI on.

    It needs llama.cpp's llama-server. An interrupted download resumes.

    $ threadnote local-ai install
    $ threadnote local-ai install --model-path ~/models/gemma-4-E4B-it-Q4_0.gguf
    $ threadnote local-ai install --model mine --model-path mine.gguf --sha256 "$CHECKSUM"
    """
    if sys.platform == "win32":
        advice = "needs Unix. On Windows, run Ollama or LM Studio and see THREADNOTE_EFFECT_AI"
        ok.fail(Misconfigured("The local service", advice))
    # Use a lock separate from the servers' lock, so that a download does not block starting or
    # stopping them.
    lock = env.settings.home / "local-ai-install.lock"
    ok(await env.file_lock.holding(lock, lambda: _install(env, request), timeout=0))
    if request.start:
        ok(await service.start_service(env))
    return await current_status(env)


@fallible
async def _install(ok: Ok[InstallProblem], env: Env, request: InstallLocalAi) -> None:
    before = ok(await Folder.of(env).installation())
    wanted = ok(_wanted(env, request, before))
    program = ok(_program(env, request, before))
    file = ok(await _obtain(env, wanted))
    base = before or Installation(model=file.name, models=(), llama_server="")
    after = evolve(base.using(file), llama_server=program, port=request.port or base.port)

    @fallible
    async def commit(ok: Ok[ServiceProblem]) -> None:
        folder = Folder.of(env)
        ok(await folder.secure_token(env.ids.hex(64)))
        if after != before:
            ok(await _change_to(env, after))
        ok(await folder.set_enabled(True))

    ok(await locked(env, commit))


async def _change_to(env: Env, installation: Installation) -> Outcome[None, ServiceProblem]:
    """Stop the service and save new settings.

    It must stop first, because verifying the running process needs the old settings.
    """
    stopped = await service.stop_service(env)
    return stopped if isinstance(stopped, Failure) else await Folder.of(env).save(installation)


@fallible
def _wanted(
    ok: Ok[Invalid], env: HasFolder, request: InstallLocalAi, before: Installation | None
) -> _ModelSource:
    if request.url and request.model_path:
        return ok(invalid("url", "cannot be given with model_path"))
    if request.sha256 and request.model in (None, PINNED):
        return ok(invalid("model", "must give a name of your own to a file with its own checksum"))
    name = request.model or (before.model if before else PINNED)
    if not _NAME.fullmatch(name):
        return ok(invalid("model", "may have only letters, digits, dots, dashes and underscores"))
    wanted = ok(_described(env, request, name, before.named(name) if before else None))
    if request.model_path:
        return evolve(wanted, path=request.model_path.absolute(), url=None)
    if request.url and wanted.size is None:
        return ok(invalid("size", "must be given with url"))
    if request.url:
        wanted = evolve(wanted, path=_download_path(env, name, wanted.sha256), url=request.url)
    return wanted


def _described(
    env: HasFolder, request: InstallLocalAi, name: str, known: ModelFile | None
) -> Outcome[_ModelSource, Invalid]:
    if request.sha256:
        sha256 = request.sha256.lower()
        if not re.fullmatch("[0-9a-f]+", sha256):
            return invalid("sha256", "must be 64 hexadecimal digits")
        if not (request.model_path or request.url):
            return invalid("model_path", "or url must say where the model is")
        path = _download_path(env, name, sha256)
        return Success(_ModelSource(name=name, path=path, size=request.size, sha256=sha256))
    if name == PINNED:
        pin = pinned_download(env.settings.variables.get("HF_ENDPOINT"))
        path = known.path if known else _download_path(env, name, pin.sha256)
        return Success(
            _ModelSource(name=name, path=path, size=pin.size, sha256=pin.sha256, url=pin.url)
        )
    if known:
        return Success(
            _ModelSource(name=name, path=known.path, size=known.size, sha256=known.sha256)
        )
    return invalid("sha256", f"must be given for a new model; only {PINNED} has a pinned one")


def _download_path(env: HasFolder, name: str, sha256: str) -> Path:
    return Folder.of(env).models / f"{name}-{sha256[:12]}.gguf"


def _program(
    env: Env, request: InstallLocalAi, before: Installation | None
) -> Outcome[str, NoInferenceServer]:
    """Find the absolute path of llama-server.

    The absolute path is stored because an agent may start us with a different PATH.
    """
    names = [before.llama_server, "llama-server"] if before else ["llama-server"]
    if given := request.llama_server:
        # `Path` drops the `./` of `./llama-server`, and the bare name would be searched for on
        # PATH. So try the absolute path first.
        names = [str(given.absolute()), str(given)]
    for name in names:
        if found := detached(env).find(name, env.settings.variables.get("PATH")):
            return Success(str(Path(found).absolute()))
    return Failure(NoInferenceServer(name))


@fallible
async def _obtain(ok: Ok[DownloadProblem], env: Env, wanted: _ModelSource) -> ModelFile:
    path = wanted.path
    size = await verify(env.files, env.console, path, wanted.size, wanted.sha256)
    if isinstance(size, Failure) and wanted.url and wanted.size:
        # A file that the user pointed to is never written over.
        path = _download_path(env, wanted.name, wanted.sha256)
        source = Download(url=wanted.url, size=wanted.size, sha256=wanted.sha256)
        env.console.say(f"Downloading {wanted.name} ({source.size / 1e6:,.0f} MB) to {path}")
        ok(await download(env.files, env.console, source, path))
        size = Success(source.size)
    return ModelFile(name=wanted.name, path=path, size=ok(size), sha256=wanted.sha256)


@frozen
class SwitchModel:
    model: Annotated[str, Spec("An installed model's name.", minimum=1, maximum=100)]


@operation(SwitchModel, "executes", upkeep=True)
@fallible
async def switch(ok: Ok[InstallProblem], env: Env, request: SwitchModel) -> LocalAiStatus:
    """Use another installed model. The service is restarted if it is enabled.

    $ threadnote local-ai model switch gemma-4-e4b-it-q4
    """
    folder = Folder.of(env)

    @fallible
    async def change(ok: Ok[InstallProblem]) -> None:
        before = ok(await folder.required()).installation
        if (file := before.named(request.model)) is None:
            names = ", ".join(each.name for each in before.models)
            ok.fail(invalid("model", f"must be one of those installed: {names}").failure())
        ok(await verify(env.files, env.console, file.path, file.size, file.sha256))
        if file != before.active:
            ok(await _change_to(env, before.using(file)))

    ok(await locked(env, change))
    if await folder.is_enabled():
        ok(await service.start_service(env))
    return await current_status(env)


@frozen(kw_only=True)
class UninstallLocalAi:
    erase_model: Annotated[bool, Spec("Also delete the models that were downloaded.")] = False


@frozen(kw_only=True)
class LocalAiUninstalled:
    """The result of uninstalling: the downloaded files `erased`, or `kept` for a later install."""

    was_installed: bool
    erased: tuple[Path, ...]
    kept: tuple[Path, ...]


@operation(UninstallLocalAi, "executes", upkeep=True)
async def uninstall(
    env: Env, request: UninstallLocalAi
) -> Outcome[LocalAiUninstalled, ServiceProblem]:
    """Stop local AI, and remove its settings and its token.

    A file of your own that was given with --model-path is never deleted.

    $ threadnote local-ai uninstall --erase-model
    """
    folder = Folder.of(env)

    @fallible
    async def remove(ok: Ok[ServiceProblem]) -> LocalAiUninstalled:
        was_installed = await folder.installation() != Success(None)
        ok(await switch_off(env))
        models = (await env.files.walk(folder.models)).value_or(())
        erased, kept = (models, ()) if request.erase_model else ((), models)
        for path in (folder.settings, folder.token_file, *erased):
            ok(await env.files.remove(path))
        return LocalAiUninstalled(was_installed=was_installed, erased=erased, kept=kept)

    return await locked(env, remove)
