"""Written as research code often is: it asks for a GPU, and has an old C++ standard and target."""

import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

extensions = []
if torch.cuda.is_available():
    flags = {"cxx": ["-std=c++14"], "nvcc": ["-std=c++14", "-gencode", "arch=compute_35,code=sm_35"]}
    extensions.append(CUDAExtension("twice._C", ["twice.cu"], extra_compile_args=flags))

setup(name="twice", version="1", packages=["twice"], ext_modules=extensions, cmdclass={"build_ext": BuildExtension})
