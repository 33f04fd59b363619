"""What the adapters of add-ons with no framework share: a record of the kernels that the GPU ran, from CUPTI."""

import contextlib
import ctypes
import glob
import json
import os
import sys

from placed import Placed, PlacingAdapter

KERNELS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "out", "kernels.json")
DRIVER_API = 1
# cuLaunchKernel and cuLaunchKernelEx, each also for the per-thread stream.
LAUNCHES = (307, 442, 652, 653)


class Call(ctypes.Structure):
    """The start of CUpti_CallbackData."""

    _fields_ = (
        ("site", ctypes.c_int),
        ("function", ctypes.c_char_p),
        ("arguments", ctypes.c_void_p),
        ("result", ctypes.c_void_p),
        ("kernel", ctypes.c_char_p),
    )


CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_uint32, ctypes.POINTER(Call))


class StandaloneAdapter(PlacingAdapter):
    has_gradients = False

    def __init__(self, kind, indices):
        super().__init__(kind, indices)
        self.index = indices[0]

    def placed(self, array, is_on_gpu, index=None):
        """Label a result with the device on which its package says that it was computed."""
        return Placed(array, "cuda:{}".format(self.index if index is None else index) if is_on_gpu else "cpu")

    @contextlib.contextmanager
    def recording(self):
        """Record each kernel that is launched. With no CUPTI, or one that refuses this GPU, the record is empty."""
        found = [path for folder in sys.path for path in glob.glob(os.path.join(folder, "nvidia/*/lib/libcupti.so.*"))]
        if not (self.on_gpu and found):
            yield
            return
        cupti, subscriber, kernels = ctypes.CDLL(max(found, key=os.path.basename)), ctypes.c_void_p(), set()
        on_launch = CALLBACK(lambda _, domain, call_id, call: kernels.add(call.contents.kernel))
        cupti.cuptiSubscribe(ctypes.byref(subscriber), on_launch, None)
        for call_id in LAUNCHES:
            cupti.cuptiEnableCallback(1, subscriber, DRIVER_API, call_id)
        try:
            yield
        finally:
            cupti.cuptiUnsubscribe(subscriber)
        with open(KERNELS, "w") as file:
            json.dump(sorted(name.decode()[:1000] for name in kernels if name), file)
