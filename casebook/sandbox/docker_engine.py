"""The Docker engine: reaching it, and the image that boxes run in."""

import hashlib
import io
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import docker
from docker.auth import AuthConfig
from docker.credentials.errors import StoreError
from docker.errors import APIError, BuildError, DockerException, ImageNotFound

from casebook.errors import Fault, Outage
from casebook.package_data import editable
from casebook.sandbox.protocol import Toolchain
from casebook.text import excerpt

BASE_VARIABLE = "CASEBOOK_SANDBOX_BASE"

_INSTALL = "Start it, or install it from https://docs.docker.com/get-docker/."


class _Logins(AuthConfig):
    """Docker's client asks every credential helper before a build, though a public image needs none."""

    trouble = ""

    def get_all_credentials(self) -> Any:
        try:
            return super().get_all_credentials()  # type: ignore[no-untyped-call]
        except (DockerException, StoreError, OSError, ValueError) as error:
            self.trouble = str(error)
            return dict(self.auths)

    def _resolve_authconfig_credstore(self, registry: str | None, credstore_name: str) -> Any:
        try:
            return super()._resolve_authconfig_credstore(registry, credstore_name)  # type: ignore[misc]
        except (DockerException, StoreError, OSError, ValueError) as error:
            self.trouble = str(error)
            return None


def _login_advice(client: docker.DockerClient) -> str:
    trouble = getattr(vars(client.api)["_auth_configs"], "trouble", "")
    if not trouble:
        return ""
    return (
        f" Docker's credential helper failed, so no login was sent: {excerpt(trouble, 200)}. "
        "If the image is private, sign in again."
    )


def connect() -> docker.DockerClient:
    try:
        client = docker.from_env(timeout=120, max_pool_size=64)
        vars(client.api)["_auth_configs"] = _Logins(dict(vars(client.api)["_auth_configs"]))
        return client
    except (DockerException, OSError) as error:
        if "Permission denied" in str(error):
            raise Outage(
                "Docker refuses this user. Join its group: `sudo usermod -aG docker $USER`."
            ) from error
        raise Outage(f"Docker is not running. {_INSTALL}") from error


@contextmanager
def engine_calls(doing: str) -> Iterator[None]:
    """An engine that refuses one thing is a fault; one that does not answer is an outage."""
    try:
        yield
    except APIError as error:
        raise Fault(f"Docker could not {doing}: {excerpt(str(error.explanation or error), 400)}") from error
    except Fault:
        raise
    except Exception as error:
        # The SDK lets through errors of requests, urllib3, paramiko and pywin32, which share no base.
        raise Outage(f"Docker stopped answering, and could not {doing}. Start it again.") from error


def engine_version() -> str:
    with closing(connect()) as client:
        return version_of(client)


def version_of(client: docker.DockerClient) -> str:
    with engine_calls("give its version"):
        version = client.version()
    if version.get("Os") != "linux":
        raise Outage("Docker is set to Windows containers. Switch it to Linux containers.")
    return f"Docker {version['Version']}"


def ready_image(client: docker.DockerClient, name: str) -> str:
    """The digest of a named image, which is pulled if the engine lacks it."""
    with engine_calls(f"get the image {name}"):
        try:
            return str(client.images.get(name).id)
        except ImageNotFound:
            pass
        try:
            return str(client.images.pull(name).id)
        except APIError as error:
            cause = excerpt(str(error.explanation or error), 400)
            raise Fault(f"Docker could not get the image {name}: {cause}{_login_advice(client)}") from error


def built_image(client: docker.DockerClient, root: Path) -> str:
    """The digest of the Dockerfile's image, which is built once for each content. Nothing else is sent."""
    dockerfile = editable(root, "sandbox/Dockerfile")
    recipe, base = dockerfile.read_bytes(), os.environ.get(BASE_VARIABLE, "")
    tag = "casebook-sandbox:" + hashlib.sha256(base.encode() + b"\0" + recipe).hexdigest()[:16]
    with engine_calls(f"build {dockerfile}"):
        try:
            return str(client.images.get(tag).id)
        except ImageNotFound:
            arguments = {"BASE": base} if base else {}
        try:
            image, _ = client.images.build(
                fileobj=io.BytesIO(recipe), tag=tag, buildargs=arguments, rm=True, forcerm=True
            )
        except BuildError as error:
            raise Outage(
                f"Docker could not build {dockerfile}: {excerpt(str(error.msg), 400)}. "
                "Mend that file, or name a ready image in CASEBOOK_SANDBOX_IMAGE." + _login_advice(client)
            ) from error
        return str(image.id)


def image_with(client: docker.DockerClient, image: str, toolchain: Toolchain) -> str:
    """The digest of `image` with a toolchain on top, which is installed once."""
    packages = shlex.join(toolchain.packages)
    # Slim images have no folder for manuals, and Java's packages fail without it.
    recipe = (
        f"FROM {image}\nRUN command -v {shlex.quote(toolchain.program)} || {{ mkdir -p /usr/share/man/man1 "
        f"&& apt-get update && apt-get install --yes --no-install-recommends {packages} "
        "&& rm -rf /var/lib/apt/lists/*; }\n"
    ).encode()
    tag = "casebook-sandbox:" + hashlib.sha256(recipe).hexdigest()[:16]
    with engine_calls(f"add {packages} to its image"):
        try:
            return str(client.images.get(tag).id)
        except ImageNotFound:
            pass
        try:
            return str(client.images.build(fileobj=io.BytesIO(recipe), tag=tag, rm=True, forcerm=True)[0].id)
        except BuildError as error:
            said = "".join(str(line.get("stream", "")) for line in error.build_log if isinstance(line, dict))
            lines = re.sub(r"\x1b\[\d*m", "", said).splitlines()
            last = [line for line in lines if line.strip() and not re.match(" --->|Removing|Step ", line)][
                -2:
            ]
            raise Fault(
                f"{toolchain.program} is not installed there. Docker could not add it, which needs the "
                f"network: {excerpt(' '.join(last), 300)}"
            ) from error
