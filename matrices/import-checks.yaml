# How packages are imported in an image, and why that fails.
# `libraries` was checked against the file lists of Debian 12's packages. In `fixes`, each bound for a removed name was
# checked in the wheels on both sides of it, except those on NumPy, protobuf, Python and `distutils.version`.
# The messages under "a GPU" have not been compared with real ones.
format: 1

# Never taken for a package's module, unless the package itself has that name.
junk: >-
  _* test tests test_* *_test *_tests testing conftest doc docs example examples sample samples demo demos tutorial
  tutorials notebooks benchmark benchmarks script scripts tools bin build dist setup setup_* versioneer noxfile
  third_party thirdparty vendor experiments projects include lib lib64 libs share data assets config configs

# Where the module that is named like the package, or else its largest, is the wrong one.
modules:
  nvidia-*-cu1[0-9]: none  # Only libraries, which the audit reads.
  futures: none  # Backports that Python's own modules hide.
  functools32: none
  pygetwindow: none  # For Windows or macOS only. They come with lists that were frozen there.
  pywin32-ctypes: none
  wincertstore: none
  win32-setctime: none
  pyreadline*: none
  pynvml: pynvml  # Later releases get it from nvidia-ml-py.
  pyqt5: PyQt5.QtCore  # The top module of these loads no library.
  pyqt6: PyQt6.QtCore
  pycocotools: pycocotools.mask
  pillow: PIL.Image
  pillow-simd: PIL.Image

import_first:
  torch: 'lib(c10|torch)\w*\.so: cannot open'

# These patterns also see where an error was raised, as in `ERROR (raised in PACKAGE: FILE, line N)`.
not_checked:
  - needs: a GPU
    gpu: true
    match:
      - 'lib(cuda|nvidia-[\w-]+|nvcuvid|nvoptix)\.so'
      - no nvidia driver|nvidia driver on your system is too old|driver not loaded|NVMLError
      - no cuda gpus? (are|is) available|no cuda-capable device|no (cuda |nvidia )?(gpus?|devices?) (is |are |was |were )?(found|detected|available)
      - cuda driver version is insufficient|stub library|cuda_?error_?(stub_?library|no_?device|insufficient_?driver|not_?initialized)
      - cuInit|CudaSupportError|cudaGetDeviceCount|cuda driver initialization failed
      - (cuda|gpu) (is )?(not available|unavailable|required)|torch\.cuda\.is_available\(\)
      - (requires?|needs?) (an? )?(nvidia |cuda[ -](capable |enabled )?)?gpu|cuda setup failed|unknown compute capability
      - 0 active drivers|unable to initialize backend '(cuda|gpu)'|unknown backend:? '?(cuda|gpu)
  - needs: the network
    match:
      - temporary failure in name resolution|name or service not known|network is unreachable|could not resolve host
      - ^(URLError|ConnectionError|gaierror|LocalEntryNotFoundError)\b|couldn't connect to 'http
  - needs: a display
    match:
      - "^KeyError: 'DISPLAY'|NoSuchDisplay|DisplayNameError|DisplayConnectionError|\\.Xauthority"
      - (cannot|could not|couldn't|can't|unable to) (open|connect to) (x )?display|no display name|failed to acquire x connection
  - needs: KERAS_BACKEND in its environment
    match: ["No module named 'tensorflow.*raised in keras: keras/src/"]
  - needs: an answer at a prompt
    match: ["^EOFError: (EOF when reading a line)?$"]

libraries:
  libaio1: libaio.so.1
  libasound2: libasound.so.2
  libatomic1: libatomic.so.1
  libblas3: libblas.so.3
  libbz2-1.0: libbz2.so.1.0 libbz2.so.1
  libcairo2: libcairo.so.2
  libcurl4: libcurl.so.4
  libdbus-1-3: libdbus-1.so.3
  libegl1: libEGL.so.1
  libexpat1: libexpat.so.1
  libfontconfig1: libfontconfig.so.1
  libfreetype6: libfreetype.so.6
  libgfortran5: libgfortran.so.5
  libgl1: libGL.so.1
  libglew2.2: libGLEW.so.2.2
  libglfw3: libglfw.so.3
  libglib2.0-0: libglib-2.0.so.0 libgthread-2.0.so.0 libgobject-2.0.so.0 libgio-2.0.so.0
  libglu1-mesa: libGLU.so.1
  libglx0: libGLX.so.0
  libgomp1: libgomp.so.1
  libibverbs1: libibverbs.so.1
  libice6: libICE.so.6
  libjpeg62-turbo: libjpeg.so.62
  liblapack3: liblapack.so.3
  libmagic1: libmagic.so.1
  libnuma1: libnuma.so.1
  libopenblas0-pthread: libopenblas.so.0
  libopengl0: libOpenGL.so.0
  libopenmpi3: libmpi.so.40
  libosmesa6: libOSMesa.so.8
  libpng16-16: libpng16.so.16
  libportaudio2: libportaudio.so.2
  libpq5: libpq.so.5
  libquadmath0: libquadmath.so.0
  libsm6: libSM.so.6
  libsndfile1: libsndfile.so.1
  libsox3: libsox.so.3
  libtbb12: libtbb.so.12
  libtk8.6: libtk8.6.so
  libturbojpeg0: libturbojpeg.so.0
  libusb-1.0-0: libusb-1.0.so.0
  libvulkan1: libvulkan.so.1
  libx11-6: libX11.so.6
  libxcb1: libxcb.so.1
  libxext6: libXext.so.6
  libxi6: libXi.so.6
  libxkbcommon0: libxkbcommon.so.0
  libxml2: libxml2.so.2
  libxrender1: libXrender.so.1
  ocl-icd-libopencl1: libOpenCL.so.1

# The first that matches counts.
fixes:
  - add: 'overrides: {numpy: "<1.24"}'
    match: ["module 'numpy' has no attribute '(float|int|bool|object|str|complex|long|unicode|typeDict)'"]
  - add: 'overrides: {numpy: "<2"}'
    match:
      - numpy\.dtype size changed|_ARRAY_API not found|compiled using NumPy 1\.x|numpy\.core\.\w+ failed to import
      - was removed in the NumPy 2\.0 release|module 'numpy' has no attribute '(bool8|product|cumproduct|alltrue|VisibleDeprecationWarning)'
  - add: 'overrides: {protobuf: "<3.21"}'
    match: [Descriptors cannot (not )?be created directly]
  - add: 'pip: ["setuptools<70"]'
    match: ["cannot import name 'packaging' from 'pkg_resources'"]
  - add: 'pip: ["setuptools<81"]'
    match: ["No module named '(pkg_resources|distutils)'"]
  - add: 'overrides: {setuptools: "<59.6"}'
    match: ["module 'distutils' has no attribute 'version'"]
  - add: 'overrides: {torchvision: "<0.17"}'
    match: [No module named 'torchvision\.transforms\.functional_tensor']
  - add: 'overrides: {huggingface-hub: "<0.26"}'
    match: ["cannot import name 'cached_download' from 'huggingface_hub'"]
  - add: 'overrides: {pytorch-lightning: "<2"}'
    match: [No module named 'pytorch_lightning\.utilities\.distributed']
  - add: 'overrides: {torchmetrics: "<0.8"}'
    match: ["cannot import name 'get_num_classes' from 'torchmetrics"]
  - add: 'overrides: {markupsafe: "<2.1"}'
    match: ["cannot import name 'soft_unicode' from 'markupsafe'"]
  - add: 'overrides: {jinja2: "<3.1"}'
    match: ["cannot import name '(escape|Markup|contextfilter|contextfunction)' from 'jinja2'"]
  - add: 'overrides: {werkzeug: "<3"}'
    match: ["cannot import name 'url_quote' from 'werkzeug"]
  - add: 'overrides: {pillow: "<10"}'
    match: ["module 'PIL\\.Image' has no attribute '(ANTIALIAS|LINEAR|CUBIC)'"]
  - add: 'overrides: {scipy: "<1.13"}'
    match: ["'scipy\\.linalg' has no attribute 'tri[lu]'|cannot import name 'tri[lu]' from 'scipy\\.linalg'"]
  - add: 'overrides: {moviepy: "<2"}'
    match: [No module named 'moviepy\.editor']
  - add: 'python: "3.9"'
    match:
      - cannot import name '\w+' from 'collections'|module 'collections' has no attribute
  - add: 'python: "3.8"'
    match: ["cannot import name 'gcd' from 'fractions'"]
  - add: 'python: "3.11"'
    match: ["No module named 'imp'|module 'pkgutil' has no attribute 'ImpImporter'"]
  - add: 'apt: [git]'
    match: [Bad git executable]
  - add: 'apt: [ffmpeg]'
    match: ["no ffmpeg exe could be found|No such file or directory: 'ff(mpeg|probe)'"]
  - add: 'apt: [libsndfile1]'
    match: ["sndfile library not found|cannot load library 'libsndfile"]
  - add: 'apt: [libportaudio2]'
    match: [PortAudio library not found]
  - add: 'apt: [libmagic1]'
    match: [failed to find libmagic]
  - add: 'apt: [libgl1, libglu1-mesa]'
    match: ["Unable to load OpenGL library|Library \"GLU?\" not found|has no attribute 'glGetError'"]
  - add: 'devel: true'
    match: ["CUDA_HOME (environment variable is not set|does not exist)|No such file or directory: '[^']*nvcc'"]
  - add: 'compiler: true'
    match: ["Failed to find C compiler|No such file or directory: '(gcc|g\\+\\+|cc|c\\+\\+)'|'which', 'c\\+\\+'"]
  - add: 'pip: [ninja]'
    match: [Ninja is required]
