"""Boxes that are Docker containers. Nothing here assumes that casebook itself runs on Linux."""

import struct
import threading
from contextlib import suppress
from pathlib import Path
from socket import SocketIO
from typing import Any

import docker
from docker.types import LogConfig, Mount

from casebook.errors import Fault, Outage
from casebook.sandbox import docker_engine
from casebook.sandbox.bootstrap import PYTHON_ARGUMENTS
from casebook.sandbox.connection import SharedSocket, stopped
from casebook.sandbox.layout import WORK, WRITABLE, bindings, workspace_sightings
from casebook.sandbox.protocol import BoxSpec, Toolchain
from casebook.sandbox.supervised import Launch, spare_user

LABEL = "casebook.sandbox"

# Docker sends a container's two output streams as one: a stream's number, a length, and the bytes.
_STREAM_HEADER = struct.Struct("!BxxxL")
_STDOUT = 1
# Backstops for the whole container. The supervisor gives each command its own limits.
_MOST_PROCESSES = 8192
_USUAL_MEMORY_MB = 2048
_IN_EVERY_IMAGE = ("python3", "g++", "gcc")


class DockerLauncher:
    def __init__(self, root: Path, image: str | None) -> None:
        self._root = root.resolve()
        self._client = docker_engine.connect()
        try:
            version = docker_engine.version_of(self._client)
            self._image = (
                docker_engine.ready_image(self._client, image)
                if image
                else docker_engine.built_image(self._client, root)
            )
        except BaseException:
            self._client.close()
            raise
        self.description = f"{version}, image {self._image}"
        self._extensible = not image
        self._extended: dict[Toolchain, str | Fault] = {}
        self._extending: dict[Toolchain, threading.Lock] = {}

    def launch(self, spec: BoxSpec) -> Launch:
        api = self._client.api
        image = (
            docker_engine.ready_image(self._client, spec.image) if spec.image else self._with(spec.toolchain)
        )
        bound = bindings(spec.mounts, self._root)
        host_config = self._host_config(spec, bound)
        with docker_engine.engine_calls("start a container"):
            container = api.create_container(
                image,
                entrypoint=["python3"],
                command=list(PYTHON_ARGUMENTS),
                # Attached, so the supervisor's input closes when casebook goes, however it goes.
                stdin_open=True,
                detach=False,
                user="0:0",
                working_dir="/",
                hostname=None if spec.network else "box",
                labels=[LABEL],
                healthcheck={"test": ["NONE"]},
                host_config=host_config,
                use_config_proxy=False,
            )["Id"]
            link = ContainerLink(self._client, container, spec)
            try:
                link.attach()
                api.start(container)
            except BaseException:
                link.close()
                raise
        return Launch(link, spare_user(), bound)

    def close(self) -> None:
        self._client.close()

    def _with(self, toolchain: Toolchain | None) -> str:
        if toolchain is None or not self._extensible or toolchain.program in _IN_EVERY_IMAGE:
            return self._image
        with self._extending.setdefault(toolchain, threading.Lock()):
            if toolchain not in self._extended:
                try:
                    self._extended[toolchain] = docker_engine.image_with(self._client, self._image, toolchain)
                except Outage:
                    raise
                except Fault as fault:
                    self._extended[toolchain] = fault  # or each answer would wait for the same failure
        if isinstance(image := self._extended[toolchain], Fault):
            raise Fault(str(image))
        return image

    def _host_config(self, spec: BoxSpec, bound: dict[str, Path]) -> Any:
        folders = {
            folder: f"exec,size={spec.disk_mb}m,mode={'755' if folder == WORK else '1777'}"
            for folder in WRITABLE
        }
        return self._client.api.create_host_config(
            auto_remove=True,
            init=False,
            read_only=True,
            network_mode="host" if spec.network else "none",
            ipc_mode="none",
            cap_drop=["ALL"],
            cap_add=["SETUID", "SETGID", "CHOWN"],
            security_opt=["no-new-privileges"],
            pids_limit=_MOST_PROCESSES,
            mem_limit=_ceiling(_USUAL_MEMORY_MB, spec),
            memswap_limit=_ceiling(_USUAL_MEMORY_MB, spec),
            tmpfs=folders | dict.fromkeys(workspace_sightings(bound, self._root), "ro"),
            mounts=[
                Mount(inside, str(source), type="bind", read_only=True) for inside, source in bound.items()
            ],
            log_config=LogConfig(type=LogConfig.types.NONE),
        )


def _ceiling(memory_mb: int, spec: BoxSpec) -> int:
    """A container's files are in memory, and the supervisor may hold a copy of them."""
    return (memory_mb + 2 * len(WRITABLE) * spec.disk_mb + 512) * 2**20


class ContainerLink:
    def __init__(self, client: docker.DockerClient, container: str, spec: BoxSpec) -> None:
        self._client = client
        self._spec = spec
        self._memory_mb = _USUAL_MEMORY_MB
        self._container = container
        self._attachment: Any = None
        self._socket: SharedSocket
        self._received = bytearray()
        self._errors = b""
        self._closed = False

    def attach(self) -> None:
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        self._attachment = self._client.api.attach_socket(self._container, params=streams)
        # A plain socket comes wrapped for reading. A TLS socket, a Windows pipe and an SSH channel come bare.
        is_wrapped = isinstance(self._attachment, SocketIO)
        self._socket = SharedSocket(self._attachment._sock if is_wrapped else self._attachment)

    def send(self, data: bytes) -> None:
        self._socket.send(data)

    def receive(self) -> bytes:
        while True:
            if len(self._received) >= _STREAM_HEADER.size:
                stream, length = _STREAM_HEADER.unpack_from(self._received)
                end = _STREAM_HEADER.size + length
                if len(self._received) >= end:
                    payload = bytes(self._received[_STREAM_HEADER.size : end])
                    del self._received[:end]
                    if stream == _STDOUT and payload:
                        return payload
                    self._errors += payload
                    continue
            chunk = self._socket.receive()
            if not chunk:
                return b""
            self._received += chunk

    def make_room(self, memory_mb: int) -> None:
        if memory_mb > self._memory_mb:
            ceiling = _ceiling(memory_mb, self._spec)
            with docker_engine.engine_calls("give a container more memory"):
                self._client.api.update_container(self._container, mem_limit=ceiling, memswap_limit=ceiling)
            self._memory_mb = memory_mb

    def fault(self, symptom: str) -> Fault:
        if not self._closed:
            try:
                with docker_engine.engine_calls("finish running a program"):
                    self._client.ping()
            except Fault as outage:
                return outage
        return stopped(self._errors, symptom)

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if self._attachment is not None:
            self._socket.hang_up()
        with suppress(Fault), docker_engine.engine_calls("remove a container"):
            self._client.api.remove_container(self._container, v=True, force=True)
        if self._attachment is not None:
            self._socket.close()
            self._attachment.close()
