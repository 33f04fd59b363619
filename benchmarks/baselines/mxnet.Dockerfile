# MXNet as people install it by hand: CUDA from conda-forge, then the wheel with pip.
# The two bounds are what it takes to work: MXNet does not import with NumPy 1.24, and a later NCCL needs a later CUDA.
ARG BASE
FROM $BASE
ENV PATH=/opt/env/bin:$PATH LD_LIBRARY_PATH=/opt/env/lib
RUN --mount=type=bind,target=/mnt . /mnt/network.sh \
 && /mnt/micromamba create --yes --no-rc --root-prefix /tmp/conda --prefix /opt/env --channel "$CHANNEL" \
      python=3.8 pip cudatoolkit=11.2 cudnn=8.1 'nccl<2.15' \
 && rm -rf /tmp/conda
RUN --mount=type=bind,target=/mnt . /mnt/network.sh \
 && pip install --no-cache-dir mxnet-cu112==1.9.1 'numpy<1.24'
