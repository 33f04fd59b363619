"""Options that mean the same in every command."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from gpuenv.resolver import Request

# Options under a heading of --help.
stack_option = partial(Option, rich_help_panel="Stack")
test_option = partial(Option, rich_help_panel="Tests")
publishing_option = partial(Option, rich_help_panel="Publishing")

Framework = Annotated[
    str | None,
    stack_option(
        "--framework", metavar="NAME", help="A framework, with optional versions: mxnet, 'pytorch<2', jax==0.6."
    ),
]
Gpus = Annotated[
    list[str] | None,
    stack_option("--gpu", metavar="GPU", help="A GPU (rtx2080ti), sm_86, a cloud instance, or auto. Repeatable."),
]
Driver = Annotated[str | None, stack_option("--driver", metavar="VERSION", help="The NVIDIA driver, Linux or Windows.")]
Cuda = Annotated[str | None, stack_option("--cuda", metavar="VERSION", help="The CUDA version.")]
Cudnn = Annotated[str | None, stack_option("--cudnn", metavar="VERSION", help="The cuDNN version.")]
Python = Annotated[str | None, stack_option("--python", metavar="VERSION", help="The Python version.")]
AllowPtx = Annotated[
    bool, stack_option("--allow-ptx", help="Accept a stack that the driver must compile for the GPU, which is risky.")
]

Scripts = Annotated[
    list[Path] | None,
    test_option("--script", metavar="FILE", help="Run your own Python script as a workload. Repeatable."),
]
TimeLimit = Annotated[
    float | None,
    test_option("--time-limit", metavar="SECONDS", min=1, max=86400, help="How long one workload may take."),
]
Junit = Annotated[Path | None, test_option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")]

SigningKeyFile = Annotated[
    Path | None,
    publishing_option("--key", metavar="FILE", help="The private key. Default: the text in GPUENV_SIGNING_KEY."),
]
PublicKeyFiles = Annotated[
    list[Path] | None,
    Option("--key", metavar="FILE", help="A public key to trust. Repeatable. Default: the text in GPUENV_PUBLIC_KEY."),
]

Image = Annotated[
    str | None, Option("--image", metavar="NAME", help="Any image that the engine has. Default: the project's.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


@dataclass
class StackOptions:
    """The options that describe a stack."""

    framework: Framework = None
    gpu: Gpus = None
    driver: Driver = None
    cuda: Cuda = None
    cudnn: Cudnn = None
    python: Python = None
    allow_ptx: AllowPtx = False

    def request(self) -> "Request":
        from gpuenv.resolver import Request

        return Request(
            framework=self.framework or "",
            gpus=tuple(self.gpu or ()),
            driver=self.driver or None,
            cuda=self.cuda or None,
            cudnn=self.cudnn or None,
            python=self.python or None,
            allow_ptx=self.allow_ptx,
        )
