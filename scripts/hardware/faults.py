"""Ways to spoil a PyTorch image. Run in the image with a fault's name, it makes that fault permanent."""

import ctypes
import sys
import sysconfig
import time
from pathlib import Path

SITE_PACKAGES = Path(sysconfig.get_path("purelib"))


def cpu_fallback(torch):
    move = torch.Tensor.to
    torch.Tensor.to = lambda tensor, device=None, *more, **named: move(tensor, "cpu", *more, **named)


def cudnn_off(torch):
    torch.backends.cudnn.enabled = False


def wrong_result(torch):
    convolve = torch.nn.functional.conv2d
    torch.nn.functional.conv2d = lambda *given, **named: convolve(*given, **named) * 1.02


def nan(torch):
    convolve = torch.nn.functional.conv2d
    torch.nn.functional.conv2d = lambda x, w, **named: convolve(x, w, **named) * (torch.nan if x.itemsize == 2 else 1)


def hang(torch):
    torch.nn.functional.max_pool2d = lambda *given: time.sleep(10**6)


def foreign_kernel(torch):
    """An extension that was compiled for another GPU, and holds no PTX."""
    library = ctypes.CDLL(str(SITE_PACKAGES / "libforeign.so"))
    library.clamp.restype = ctypes.c_char_p
    pool = torch.nn.functional.max_pool2d

    def pool_and_clamp(*given):
        y = pool(*given)
        if error := library.clamp(ctypes.c_void_p(y.data_ptr()), y.numel()):
            raise RuntimeError(f"CUDA error: {error.decode()}")
        return y

    torch.nn.functional.max_pool2d = pool_and_clamp


def install(fault):
    if fault == "missing_sublibrary":
        next(SITE_PACKAGES.glob("nvidia/cudnn/lib/libcudnn_ops.so*")).unlink()
        return
    for file in Path(__file__).parent.glob("*.[ps][yo]"):
        (SITE_PACKAGES / file.name).write_bytes(file.read_bytes())
    with (SITE_PACKAGES / "torch/__init__.py").open("a") as start_up:
        start_up.write(f"\n__import__('faults').{fault}(__import__('torch'))\n")


if __name__ == "__main__":
    install(sys.argv[1])
