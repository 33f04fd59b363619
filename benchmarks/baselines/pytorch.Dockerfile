# PyTorch as an expert installs it: uv, cache mounts, no installer in the image, and nothing left to solve.
# python.txt and requirements.txt pin the versions that gpuenv locks. All is compiled to bytecode, as by gpuenv.
ARG BASE
FROM $BASE
ENV PATH=/opt/env/bin:$PATH
RUN --mount=type=bind,target=/mnt --mount=type=cache,target=/var/cache/conda . /mnt/network.sh \
 && /mnt/micromamba create --yes --no-rc --root-prefix /var/cache/conda --prefix /opt/env --file /mnt/python.txt \
 && python -m compileall -q -j0 -x /tests/ "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
RUN --mount=type=bind,target=/mnt --mount=type=cache,target=/root/.cache/uv . /mnt/network.sh \
 && /mnt/uv pip install --python /opt/env/bin/python --link-mode copy --compile-bytecode \
      --no-deps --requirements /mnt/requirements.txt
