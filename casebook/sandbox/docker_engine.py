"""The Docker engine: reaching it, and the image that boxes run in."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import docker
from docker.errors import APIError, BuildError, DockerException, ImageNotFound

from casebook.errors import Fault, Outage
from casebook.package_data import editable
from casebook.text import excerpt

BASE_VARIABLE = "CASEBOOK_SANDBOX_BASE"

_INSTALL = "Start it, or install it from https://docs.docker.com/get-docker/."


def connect() -> docker.DockerClient:
    try:
        return docker.from_env(timeout=120, max_pool_size=64)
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
            return str(client.images.pull(name).id)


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
                "Mend that file, or name a ready image in CASEBOOK_SANDBOX_IMAGE."
            ) from error
        return str(image.id)
