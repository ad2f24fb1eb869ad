# The image in which programs run under `--sandbox docker`. Add the compilers and libraries that your cases
# need, and casebook builds it afresh. It must keep sh and python3, and cannot COPY files from this folder.
# The other languages of languages.toml are put on top of it when they are first needed.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

ARG PACKAGES="python3 python3-pytest g++ git ca-certificates"
# A base that has them already needs no network.
RUN dpkg --status ${PACKAGES} >/dev/null 2>&1 || { \
        apt-get update \
        && apt-get install --yes --no-install-recommends ${PACKAGES} \
        && rm -rf /var/lib/apt/lists/*; \
    }
