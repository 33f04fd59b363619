# Conflicts between Python packages that no metadata states. Where a lock holds one of `affects`, it also meets `needs`.
# A project's `as_of` avoids most of them by itself. These serve projects with no date, or with a later one than their
# pins, and those that a newer GPU has moved. The bounds are from the packages' release notes and bug reports, as
# recalled.
format: 1

# Code of that time uses names that later releases have removed, such as np.float.
keep_project_date: numpy scipy protobuf setuptools

# Every venv had it until Python 3.12, and every conda environment, so projects use it without saying so.
preinstalled: ['setuptools; python_version < "3.12"']

# The packages of a line install the same files, and a mix of two versions does not import. The most complete is first.
same_files:
  - opencv-contrib-python opencv-python opencv-contrib-python-headless opencv-python-headless
  - pillow-simd pillow
  - faiss-gpu faiss-cpu

# Source archives that later build tools refuse, with the bounds on those tools.
build_tools:
  # An extra has a malformed requirement.
  "gym>=0.19,<0.22": ["setuptools<66; python_version < '3.12'", wheel<0.39]
  # Cython 3 cannot compile them.
  "pyyaml>=5.4,<6.0.1": [cython<3]
  pycocotools<2.0.5: [cython<3]
  av<11: [cython<3]
  # They ask for 2to3, which setuptools 58 has removed.
  demjson: ["setuptools<58; python_version < '3.12'"]
  anyjson: ["setuptools<58; python_version < '3.12'"]

breaks:
  - needs: numpy<2
    reason: it was compiled against NumPy 1, or uses names that NumPy 2 has removed
    affects:
      - opencv-python<4.10.0.84
      - opencv-python-headless<4.10.0.84
      - opencv-contrib-python<4.10.0.84
      - opencv-contrib-python-headless<4.10.0.84
      - scipy<1.13
      - pandas<2.2.2
      - scikit-learn<1.4.2
      - scikit-image<0.23
      - matplotlib<3.8.4
      - h5py<3.11
      - pyarrow<16
      - onnx<1.16.1
      - onnxruntime<1.19
      - pycocotools<2.0.8
      - shapely<2.0.4
      - faiss-cpu<1.9
      - faiss-gpu<1.8
      - spacy<3.8
      - thinc<8.3
      - gensim<4.3.3
      - jaxlib<0.4.26
      - ml-dtypes<0.4
      - tensorflow-cpu<2.18
      - tensorflow<2.18
      - torch<2.3
      - tensorboard<2.18
      - wandb<0.17.2
      - pytorch-lightning<2.3
      - imgaug
      - gym
  - needs: numpy<1.24
    reason: it uses np.float, np.int, np.bool or np.object, which NumPy 1.24 has removed
    affects: [librosa<0.9.2, tensorboard<2.6, scikit-learn<0.24, scikit-image<0.18, networkx<2.6, onnx<1.12, chumpy, fairseq<0.12.3, pycocotools<2.0.5]
  # Seen with 2.20 and 2.22.
  - needs: numpy<2.6
    reason: it sets an attribute on np.issubdtype, which NumPy 2.6 does not allow
    affects: ["tensorflow>=2.18,<2.23", "tensorflow-cpu>=2.18,<2.23"]
  - needs: protobuf<3.21
    reason: its generated code is too old for protobuf 4
    affects: [tensorboardx<2.6, tensorboard<2.10, onnx<1.13, tensorflow<2.12, tensorflow-gpu<2.12, wandb<0.12.17, streamlit<1.20, tensorflow-cpu<2.12, tensorflow-metadata<1.12, sentencepiece<0.1.99, ray<1.13]
  - needs: setuptools<81
    install: true
    reason: it imports pkg_resources, which later releases of setuptools drop
    affects:
      - pytorch-lightning>=1.2,<2.3
      - lightning<2.3
      - lightning-utilities<0.11.4
      - torchmetrics<1
      - librosa<0.10.2
      - imageio-ffmpeg<0.5.1
      - tensorboard<2.21
      - wandb<0.16.3
      - gdown<5
      - openai-clip
      - face-recognition-models
      - pyworld<0.3.6
      - webrtcvad
      - pyannote-audio<3
      - tensorflow-hub
      - mmengine<0.10.8
      - mmcv<2.3
      - mmcv-full
      - mlflow<2.12
      - resampy<0.4
      - ultralytics<8.0.190
  - needs: setuptools<70
    reason: it cannot compile an extension without pkg_resources.packaging, which setuptools 70 has removed
    affects: ["torch>=1.11,<2.2"]
  - needs: setuptools<59.6
    reason: its TensorBoard support uses distutils.version without importing it
    affects: ["torch>=1.8,<1.11"]
  - needs: huggingface-hub<0.26
    reason: it imports cached_download, which huggingface-hub 0.26 has removed
    affects: [diffusers<0.29, sentence-transformers<2.3]
  - needs: transformers<5
    reason: transformers 5 turns PyTorch off if that is older than 2.4
    affects: [torch<2.4]
  - needs: transformers<4.52
    reason: later releases of transformers turn PyTorch off if that is older than 2.1
    affects: [torch<2.1]
  - needs: torchmetrics<0.8
    reason: it imports get_num_classes, which torchmetrics 0.8 has removed
    affects: [pytorch-lightning<1.5]
  - needs: pillow<10
    reason: it uses Image.ANTIALIAS or Image.LINEAR, which Pillow 10 has removed
    affects: [moviepy<2, easyocr<1.7.1, "detectron2<=0.6"]
  - needs: pillow<7
    reason: it imports PILLOW_VERSION, which Pillow 7 has removed
    affects: [torchvision<0.5]
  - needs: markupsafe<2.1
    reason: it imports soft_unicode, which MarkupSafe 2.1 has removed
    affects: [jinja2<3]
  - needs: werkzeug<3
    reason: it imports url_quote, which Werkzeug 3 has removed
    affects: [flask<2.3]
  - needs: altair<5
    reason: it imports altair.vegalite.v4, which Altair 5 has removed
    affects: [streamlit<1.20]
  - needs: httpx<0.28
    reason: it passes `proxies`, which HTTPX 0.28 has removed
    affects: ["openai>=1,<1.55.3"]
  - needs: pyarrow<21
    reason: it uses PyExtensionType, which PyArrow 21 has removed
    affects: [datasets<2.14.7]
  - needs: scipy<1.13
    reason: it uses scipy.linalg.tril or triu, which SciPy 1.13 has removed
    affects: [jax<0.4.24, gensim<4.3.3]
  - needs: numba<0.50
    reason: it imports numba.decorators, which Numba 0.50 has removed
    affects: [librosa<0.8]
  - needs: h5py<3
    reason: it cannot load Keras models with h5py 3, which returns text where it expects bytes
    affects: [keras<2.4.3, tensorflow-gpu<2.4]
  - needs: scipy
    install: true
    reason: it imports SciPy without asking for it
    affects: ["bitsandbytes>=0.39,<0.42"]
  - needs: numpy>=1.20
    reason: it was compiled against a later NumPy than the project's
    affects: [torch>=1.13]
  - needs: typing-extensions>=4.4
    reason: it imports names that earlier releases of typing-extensions lack
    affects: [torch>=2]
  - needs: flax>=0.7.5
    reason: earlier releases of Flax use names that it has removed
    affects: [jax>=0.4.26]
  - needs: dm-haiku>=0.0.11
    reason: earlier releases of Haiku use names that it has removed
    affects: [jax>=0.4.26]
  - needs: chex>=0.1.83
    reason: earlier releases of Chex use names that it has removed
    affects: [jax>=0.4.26]
  - needs: optax>=0.1.7
    reason: earlier releases of Optax use names that it has removed
    affects: [jax>=0.4.26]
  # Locking never moves the framework for a break, so `init` writes an override for these.
  - needs: torch<1.9
    reason: it imports container_abcs from torch._six, which PyTorch 1.9 has removed
    affects: [timm<0.4.5]
  - needs: torch<2
    reason: it imports torch._six, which PyTorch 2 has removed
    affects: [deepspeed<0.8.3]
  - needs: torch<2.2
    reason: it imports torchvision.transforms.functional_tensor, which torchvision 0.17 has removed
    affects: [basicsr, gfpgan, realesrgan]
  - needs: numpy<1.24
    reason: it uses np.long, np.float or np.bool, which NumPy 1.24 has removed
    affects: [numba<0.54, scikit-video, sk-video, pandas<1.1, "tensorflow-cpu<2.6", motmetrics<1.3, cython-bbox<0.1.4]
  - needs: importlib-metadata<5
    reason: it uses the dictionary of entry points, which importlib-metadata 5 has removed
    affects: [gym==0.21.0]
  - needs: urllib3<2
    reason: it imports urllib3.contrib.appengine, which urllib3 2 has removed
    affects: [requests-toolbelt<1]
  - needs: pydantic<2
    reason: it was written for Pydantic 1
    affects: [deepspeed<0.9.5, gradio<3.36, "inflect>=6,<6.0.5"]
  - needs: huggingface-hub<1
    reason: it imports HfFolder, which huggingface-hub 1 has removed
    affects: ["gradio>=3.40,<5.7"]
  - needs: openmm-cuda-12<8.3
    reason: its CUDA plug-in must be of the same release
    affects: ["openmm==8.2.*"]
