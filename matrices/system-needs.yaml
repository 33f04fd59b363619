# The libraries, programs and compilers that Python packages need. docs/reference/system-packages.md says how they reach
# a lock.
#
# The names are those of Debian 12's packages, and a test solves them all with apt. Where a later release has renamed
# one (libglib2.0-0t64), the new package provides the old name.
format: 1

# packages     names on PyPI, normalised
# versions     the releases that the row is about; by default, all
# loads, runs  Debian packages of the libraries that it loads, and of the programs that it runs
# build        Debian packages that build its source archive, and stay out of the image
# direct_only  the row is costly and the package imports without it, so it counts only if the user asks for the package
# compiler     it compiles at run time, maybe with `ninja` and `nvcc`; this too counts only if the user asks for it
packages:
  # Measured: the NEEDED entries of the libraries in real wheels, read with gpuenv's ELF reader. Only some releases were
  # read, so a bound that falls between two of them errs towards adding.
  - packages: opencv-python opencv-contrib-python
    loads: libglib2.0-0 libsm6 libxext6
  # These bundle Qt 4, and the others Qt 5.
  - {packages: opencv-python opencv-contrib-python, versions: "<3.4.10.37", loads: libxrender1}
  - {packages: opencv-python opencv-contrib-python, versions: ">=4,<4.3.0.38", loads: libxrender1}
  - {packages: opencv-python opencv-contrib-python, versions: ">=3.4.10.37,<4", loads: libgl1}
  - {packages: opencv-python opencv-contrib-python, versions: ">=4.3.0.38", loads: libgl1}
  - {packages: opencv-python-headless opencv-contrib-python-headless, versions: "<3.4.11", loads: libglib2.0-0}
  - {packages: opencv-python-headless opencv-contrib-python-headless, versions: ">=4,<4.4", loads: libglib2.0-0}
  - {packages: lightgbm, loads: libgomp1}
  - {packages: open3d open3d-cpu, loads: libgl1 libgomp1 libudev1 libx11-6}
  - {packages: open3d open3d-cpu, versions: ">=0.20", loads: libegl1 libidn2-0 libusb-1.0-0}
  - {packages: pymeshlab, loads: libgl1 libopengl0 libfontconfig1 libcom-err2 libgmp10 libgpg-error0 libp11-kit0}
  - {packages: pyqt5-qt5, loads: libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0}
  - {packages: taichi, loads: libx11-6}
  - {packages: vtk, versions: "<9.4", loads: libgl1}
  - {packages: vtk, versions: "<9.7", loads: libx11-6 libxrender1}
  - {packages: torchcodec, loads: ffmpeg}
  - {packages: mpi4py, loads: openmpi-bin, build: libopenmpi-dev}
  # It opens the library by name. Later wheels bundle it.
  - {packages: soundfile, versions: "<0.12", loads: libsndfile1}

  # Not measured, since they open a library by name as they run, or have no wheel. These rows are model-labelled.
  - {packages: pysoundfile, loads: libsndfile1}
  - {packages: sounddevice, loads: libportaudio2}
  - {packages: pyaudio, loads: libportaudio2, build: portaudio19-dev}
  - {packages: pyfluidsynth, loads: libfluidsynth3}
  - {packages: python-magic, loads: libmagic1}
  - {packages: pyzbar, loads: libzbar0}
  - {packages: cairocffi cairosvg, loads: libcairo2}
  - {packages: pycairo, loads: libcairo2, build: libcairo2-dev pkg-config}
  - {packages: weasyprint, loads: libpango-1.0-0 libpangoft2-1.0-0}
  - {packages: openslide-python, loads: libopenslide0}
  - {packages: pyturbojpeg jpeg4py, loads: libturbojpeg0}
  - {packages: wand, loads: libmagickwand-6.q16-6}
  - {packages: pyenchant, loads: libenchant-2-2}
  - {packages: pyopengl, loads: libgl1 libegl1 libopengl0}
  - {packages: pyrender, loads: libglu1-mesa libfontconfig1}
  - {packages: pyrender dm-control, loads: libosmesa6, direct_only: true}
  - {packages: pyglet, loads: libgl1 libglu1-mesa libfontconfig1, direct_only: true}
  - {packages: glfw, loads: libgl1 libx11-6}
  - {packages: mujoco glcontext, loads: libgl1 libegl1}
  - {packages: mediapipe, loads: libgl1 libegl1 libgles2}
  - {packages: pygraphviz, loads: graphviz, build: libgraphviz-dev}
  - {packages: psycopg2, loads: libpq5, build: libpq-dev}
  - {packages: mysqlclient, loads: libmariadb3, build: libmariadb-dev pkg-config}
  - {packages: pycurl, versions: "<7.45.3", loads: libcurl4, build: libcurl4-openssl-dev libssl-dev}
  - {packages: pygobject, loads: libgirepository-1.0-1, build: libgirepository1.0-dev libcairo2-dev pkg-config}
  - {packages: dbus-python, loads: libdbus-1-3, build: libdbus-1-dev libglib2.0-dev pkg-config}
  - {packages: box2d-py box2d box2d-kengz, build: swig}
  - {packages: atari-py, build: cmake zlib1g-dev}
  - {packages: openexr, versions: "<3", loads: libopenexr-3-1-30, build: libopenexr-dev zlib1g-dev}
  - {packages: pyopenjtalk, build: cmake}
  # PyPI no longer has these releases' wheels.
  - packages: av
    versions: "<12"
    loads: ffmpeg
    build: libavcodec-dev libavdevice-dev libavfilter-dev libavformat-dev libswresample-dev libswscale-dev pkg-config
  - {packages: dlib, build: cmake}
  - {packages: pillow-simd, loads: libjpeg62-turbo, build: libjpeg-dev zlib1g-dev}

  # Programs, also model-labelled.
  - {packages: openai-whisper whisperx, runs: ffmpeg}
  - {packages: pydub ffmpeg-python ffmpy sk-video scikit-video mediapy demucs, runs: ffmpeg, direct_only: true}
  # It cannot be imported without git.
  - {packages: gitpython, runs: git}
  - {packages: graphviz pydot pydotplus torchviz, runs: graphviz, direct_only: true}
  - {packages: pytesseract, runs: tesseract-ocr, direct_only: true}
  - {packages: pdf2image, runs: poppler-utils, direct_only: true}
  - {packages: phonemizer, runs: espeak-ng}
  - {packages: sox, runs: sox}
  - {packages: pyrubberband, runs: rubberband-cli}
  - {packages: pyvirtualdisplay xvfbwrapper, runs: xvfb, direct_only: true}
  - {packages: pycocoevalcap, runs: default-jre-headless, direct_only: true}

  # Compilers, also model-labelled. Triton builds its launcher with the system's C compiler.
  - packages: >-
      triton pytorch-triton kernels vllm sglang unsloth liger-kernel mamba-ssm flash-linear-attention fla-core
      sageattention helion torchao theano theano-pymc aesara pytensor
    compiler: true
  - {packages: deepspeed flashinfer-python gsplat nerfacc nvdiffrast, compiler: true, ninja: true, nvcc: always}
  - {packages: tilelang pycuda, compiler: true, nvcc: always}
  - {packages: mujoco-py, loads: libosmesa6-dev libgl-dev, runs: patchelf, compiler: true, direct_only: true}

# How a project's own code compiles at run time. A row counts if one of its `packages` is installed. `pattern` is
# searched for outside comments and docstrings, in the files that have `word`.
code:
  - uses: torch.compile
    packages: torch
    versions: ">=2"
    word: torch.compile
    pattern: '@torch\.compile\b|\btorch\.compile\(|[=(] *torch\.compile\b'
  - uses: torch.compile
    packages: torch
    versions: ">=2"
    word: torch_compile
    pattern: '\btorch_compile *= *True\b'
  - uses: a Triton kernel
    packages: triton pytorch-triton
    word: triton
    pattern: '\btriton\.jit\b|\bfrom +triton +import\b[\w, ]{0,200}\bjit\b'
  - uses: cpp_extension.load
    packages: torch
    word: cpp_extension
    pattern: '\bcpp_extension(\.| +import +(\([^)]{0,500}|[\w, ]{0,200})\b)load\b'
    ninja: true
    nvcc: with-cuda-files
  - uses: cpp_extension.load_inline
    packages: torch
    word: load_inline
    pattern: '\bload_inline\('
    ninja: true
    nvcc: with-cuda-files
  - uses: load_inline with CUDA code
    packages: torch
    word: cuda_sources
    pattern: '\bcuda_sources *= *(?! |None)'
    nvcc: always
  - uses: pyximport
    packages: cython
    word: pyximport
    pattern: '\bpyximport\.install\('
  - uses: cffi's compiler
    packages: cffi
    word: ffi.verify
    pattern: '\bffi\.verify\('

# Programs that count when the project's code has a command that starts with one, and their packages.
programs:
  ffmpeg: ffmpeg
  ffprobe: ffmpeg
  mogrify: imagemagick
  unzip: unzip
  wget: wget

# What `ninja` adds, unless PyPI's is installed.
ninja: ninja-build

# What the `conda` key may not name. The first row that matches counts.
refused_conda:
  - packages: cuda-nvcc* nvcc_* cuda-compiler cudatoolkit-dev
    why: may not fit the stack's CUDA
    instead: Leave it out, and turn on the devel setting, which adds the right nvcc.
  - packages: cuda-version
    why: is the stack's to choose
    instead: Leave it out, and use the cuda setting.
  - packages: cuda-compat* cuda-driver* nvidia-driver*
    why: would hide the host's driver
    instead: Leave it out. The driver comes from the host.
    indirect_too: true
  - packages: >-
      cuda cuda-* cudatoolkit cudnn libcudnn* nccl libcublas* libcufft* libcufile* libcurand* libcusolver* libcusparse*
      libnpp* libnvjitlink* libnvjpeg* pytorch-cuda
    why: would be a second copy of the stack's NVIDIA libraries
    instead: Leave it out. The stack brings CUDA and cuDNN; the cuda and cudnn settings choose their versions.
    indirect_too: true
  - packages: >-
      pytorch pytorch-?pu libtorch tensorflow tensorflow-?pu tensorflow-base jax jaxlib mxnet mxnet-* cupy cupy-core
      onnxruntime paddlepaddle*
    why: would be a second framework, which the image's Python cannot import
    instead: Leave it out, and name it in the framework setting.
    indirect_too: true
  - packages: python pip pypy*
    why: would be a second Python
    instead: Leave it out. The python setting chooses the image's Python.
