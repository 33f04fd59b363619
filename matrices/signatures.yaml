# What errors look like in logs. Patterns are matched against lower-cased text. docs/reference/matrices.md has the
# schema.
format: 1

sources:
  messages: public issue threads of the frameworks and of NVIDIA's container toolkit; many wordings are recalled
  weights: a model's judgement of which cause such threads most often ended with

# Deep in a long log, only lines with one of these are examined.
alarm_words: err fail cud nvidia nvrtc gpu warn exception assert not memory driver numpy blas ptx illegal unable

facts:
  gpu:
    - '\| +\d+ +((?:nvidia|geforce|quadro|tesla|titan) [\w -]{1,24}\.\.\.)'
    - '\b((?:geforce|quadro|tesla|[rg]tx)[ -]?[a-z]{0,3}\d[\w-]*(?: [a-z][\w-]*){0,3})'
    - '\b((?:geforce |quadro )[rg]tx?(?: pro)? ?a?\d[\w-]*(?: [a-z][\w-]*){0,3})'
    - '\b(rtx pro \d+|(?:gtx )?titan (?:x \(pascal\)|(?:xp?|v|rtx|z|black)\b))'
    - 'nvidia[ -]((?:g?[abh]|[lt])\d{1,4}[a-z]?\b[\w-]*)'
    - '\b([ahv]100-(?:sxm|pcie)[\w-]*)'
    - 'gpu architecture in your current machine is (\w+)'
  capability:
    - 'with cuda capability sm_(\d\d?)(\d)\b'
    - 'compute ?capability(?: of)?["'':= ]+(\d\d?\.\d)\b(?! or (?:higher|later|above|greater))'
    - 'is of cuda capability (\d\d?\.\d)'
    - 'major[:=] ?(\d\d?),? minor[:=] ?(\d)'
    - 'does not support cc (\d\d?\.\d)'
  cuda:
    - 'cuda used to build pytorch: (\d+\.\d+)'
    - '(?:cuda runtime version|runtime api version|toolkitversion|version\.cuda)["'':= ]+(\d\d?\.\d)'
    - '/ (\d\d)0(\d)0 \(locally installed\)'
    - 'compilation tools, release (\d+\.\d+)'
    - 'opened \w+ library libcu(?:dart|blas)\.so\.((?:9|10)\.\d)'
    - '^(?!.*(?:nvidia-smi|driver version)).{0,200}?cuda(?:/cudnn)? version[:= ]+(?:cuda )?v?(\d\d?\.\d+(?:\.\d+)?)'
    - '(?<!requires )(?<!require )(?<!install )(?<!needs )(?<!least )\bcuda(?:toolkit)?[ =:-]+v?(\d\d?\.\d+(?:\.\d+)?)'
  cudnn:
    - 'loaded runtime cudnn library: ([\d.]*\d)'
    - '(?<!requires )(?<!require )(?<!install )(?<!/)\bcudnn(?: version)?[ =:]+v?(\d\d?\.\d+(?:\.\d+)?|[789]\d{3,4}\b)'
  driver:
    - '(?:driver|kmd)(?: version)?["'':= ]+([3-9]\d\d\.\d{2,3}(?:\.\d{1,3})?)'
    - 'kernel reported version is: ([3-9]\d\d\.\d{1,3})'
  python:
    - '\bpython(?: version)?[: =]+([23]\.\d\d?)'
    - '/python([23]\.\d\d?)/'

listings:
  packages:
    # conda list, then pip freeze and pip list, each also as collect_env prints it.
    - '^(?:\[conda\] )? *([a-z][\w.-]{0,60}) +(\d+\.\d[\w.+]{0,40}) +(pypi_0|[\w.]{0,60}_\d{1,4}|py[\w.]{1,60}|h[0-9a-f]{7}\w*)(?: +[\w/<>.-]{1,60})? *$'
    - '^(?:\[pip3?\]| ?[-*+])? *([a-z][\w.-]{0,60})==(\d[\w.+]{0,60}) *$'
    - '^ *([a-z][\w.-]{0,60}) +(\d+\.\d[\w.+]{0,60})(?: +[/a-z]:?[/\\]?\S*/\S*)? *$'
    - '^\W{0,4}([a-z][\w-]{0,60})(?: version|\.__version__)? ?[:=] *v?(\d+\.\d[\w.+]{0,60}) *$'
    - 'already satisfied: ([a-z][\w.-]{0,60})[^\n]{0,400}\((\d+\.\d[\w.+]{0,60})\) *$'
    - '-packages[/\\]([a-z]\w{0,60})-(\d+\.\d[\w.+]{0,60}?)(?:-py\d|\.dist-info|\.egg)'
    - '^([a-z][\w.-]{0,60}) @ \S{0,300}/\w{1,60}-(\d+\.\d[\w.+]{0,60})-'
  just_installed: ['successfully installed ([^\n]+)', '^ \+ (\S+==\S+)']
  versions:
    torch: ['with cuda \S+ \(you have (\d+\.\d[\w.+]*)\)']
  names: {pytorch: torch, pytorch-scatter: torch-scatter, pytorch-sparse: torch-sparse, pytorch-cluster: torch-cluster}
  tagged_by_conda: torch torchvision torchaudio
  installers:
    uv: ['\buv (?:pip|sync|run|add)\b', '/uv/(?:python|archive|builds)']
    conda: ['[/\\](?:ana|mini)?(?:conda|forge)3?[/\\]', '^\[conda\] \w']
  failing:
    - 'file "[^"\n]{0,300}-packages[/\\]+([a-z]\w{0,60})'
    - '^\s*(?:from ([a-z]\w{0,60})[\w.]* import _|import ([a-z]\w{0,60}_cuda)\b)'
    - '(?:failed building wheel for|failed to build|building wheel for) `?([a-z][\w-]{0,60})'

chained:
  - was the direct cause of the following exception
  - another exception occurred
  - 'ninja: build stopped'

advice:
  extension-mismatch:
    guess: A compiled add-on may have been built for another release of the framework, another CUDA or another GPU.
    remedy: Install the add-on's build for your framework and CUDA, or compile it again against them.
  build-toolchain:
    guess: A compiler or the CUDA toolkit may be missing, or may not fit.
    remedy: Install a CUDA toolkit of the framework's own CUDA version, and a C++ compiler that it accepts.
  arch-too-new:
    guess: The GPU may be newer than the build or its CUDA.
    remedy: '`gpuenv resolve` with your --framework and --gpu names a build that knows the GPU.'
  arch-dropped:
    guess: The build or its CUDA may no longer serve so old a GPU.
    remedy: '`gpuenv resolve` with your --framework and --gpu names the last build for the GPU.'
  driver-too-old:
    guess: The driver may be older than this CUDA needs.
    remedy: Update the driver, or give it to `gpuenv resolve --driver` for a stack that runs on it.
  cuda-mismatch:
    guess: The CUDA libraries that it finds may not be the ones that it was built for.
    remedy: Install the CUDA that this build names, and take any other off the library path.
  cudnn-mismatch:
    guess: The cuDNN that it finds may not be the one that it was built for.
    remedy: Install the cuDNN that this build names, and take any other off the library path.
  known-defect:
    guess: It may be a defect in this build or its libraries.
    remedy: Move to the next patch release, or the same release with a later cuDNN.
  python-deps:
    guess: A Python package may be too new or too old for the framework.
    remedy: Pin the package to a version of the framework's own time, as `gpuenv lock` does.
  container-runtime:
    guess: The GPU or its driver may not reach this process.
    remedy: Check that nvidia-smi works on the host and that the container is given the GPU. `gpuenv doctor` does both.
  out-of-memory:
    guess: The GPU may have run out of memory, which its libraries often report in this way.
    remedy: Halve the batch, stop other programs on the GPU, and turn off any reserving of memory in advance.
  user-code:
    guess: The program may have passed a bad index, a wrong shape or a tensor that is not on this GPU.
    remedy: Run the same step on the CPU, or with CUDA_LAUNCH_BLOCKING=1, which shows the line at fault.

signatures:
  # The GPU and the build

  - id: gpu-too-old
    means: The framework says that this GPU is too old for it.
    causes: {arch-dropped: 95}
    match:
      - no longer supports this gpu
      - because it is too old
      - minimum (required )?cuda capability (is|supported by this library is)
      - too old to be supported
      - not (compatible with|supported on) (devices|gpus) with (sm|compute capability) ?<
      - cudnn_status_(not_supported_)?arch_mismatch
      - (only supports|requires) (devices|gpus|a gpu) (of|with) (cuda|compute) capability
      - does not have sufficient compute capability
      - (lower|less) than (the )?minimum (supported |required )?compute capability
      - cudnn (failure|error)[ (](6|3003)\b
      - is too old to be (used|supported)
      - only supports? (turing|ampere|volta|sm_?[78]\d)[\w ,/]{0,30}(or|and) (newer|later|above|higher)
      - requires (a )?(gpu |device )?(with )?(compute )?capability (>=?|of at least|at least)
      - (is|are) not supported on (pre-|gpus? (older|before))
      - current cuda device does not support bfloat16
      - only supported on gpus with compute capability of at least
      - compute capability of [\d.]+ or (higher|greater) is required
      - sm_[2-6]\d? does not support

  - id: gpu-too-new
    means: The framework says that this GPU is newer than the code or the compiler that it has.
    causes: {arch-too-new: 91}
    match:
      - ptxas does not support cc
      - ptxas too old
      - (higher|newer|greater) compute capability
      - is not natively supported
      - forward compatibility (is disabled|for gpu devices)
      - enablecudaforwardcompatibility
      - (must|will) recompile the gpu libraries
      - device is more recent than
      - requires cuda_version >= \d+
      - unknown compute capability
      - not a recognized processor for this target
      - (sm_|compute_)(8[069]|9\d|1\d\d)a?'? is not defined for option
      - unknown cuda arch \((7\.5|[89]\.\d|1\d\.\d)
      - not yet supported in this version of the container
      - (sm_|compute_)7[05]'? is not defined for option
      - ptxas\W+[^\n]{0,60}does not support (sm_|compute)
      - (unsupported|unknown) sm:? (version )?\(?0x[89a-c]\d

  - id: compiler-dropped-gpu
    means: The CUDA compiler no longer knows a GPU that it was asked to compile for.
    stack_decides: true
    causes: {arch-dropped: 91, build-toolchain: 70}
    remedy: If that GPU is yours, take an older CUDA. If not, take it out of the build's list of architectures.
    match:
      - (sm_|compute_)[2-6]\d'? is not defined for option
      - unsupported gpu architecture '?compute_([2-6]\d|70)\b

  - id: no-code-for-gpu
    means: The build has no code that this GPU can run.
    stack_decides: true
    causes: {arch-too-new: 74, arch-dropped: 70, known-defect: 15}
    match:
      - is not compatible with the current pytorch install
      - not compatible with paddle installation
      - mismatched gpu architecture
      - unsupported gpu architecture$
      - feature .{1,30} requires \.target sm_
      - not built with cuda kernel binaries compatible
      - minimum and maximum cuda capability supported
      - invalid value for --gpu-architecture
      - nvrtc_error_invalid_option
      - (gpu|device)[^\n]{0,60}\bis not supported\b[^\n]{0,40}(matlab|capability)
      - does not include kernels for this gpu
      - no compatible (cuda )?kernel
      - kernel [^\n]{0,80}is for sm\d+[^\n]{0,40}was built for

  - id: no-kernel-image
    means: A kernel has no code that this GPU and driver can run.
    stack_decides: true
    causes: {arch-too-new: 72, arch-dropped: 68, extension-mismatch: 26, driver-too-old: 20, known-defect: 15}
    in_addon: {extension-mismatch: 78}
    match:
      - no kernel image
      - nokernelimagefordevice
      - cuda_error_no_binary_for_gpu
      - invalid device function
      - invaliddevicefunction
      - cublas_status_arch_mismatch
      - architectural feature absent from the device
      - ^(?!.*(cudagetdevicecount|cuinit|cuda initialization)).*named symbol not found
      - invalid device symbol
      - cublas (failure|error)[ (](8)\b
      - cuda (runtime )?(failure|error)[ :(]*(48|98|209)\b

  - id: invalid-kernel-image
    means: The driver could not read a kernel.
    stack_decides: true
    causes: {known-defect: 40, driver-too-old: 38, arch-too-new: 42, arch-dropped: 41}
    match: [device kernel image is invalid, cuda_error_invalid_image, invalidkernelimage]

  - id: ptx-rejected
    means: The driver could not compile a kernel's PTX.
    stack_decides: true
    causes: {arch-too-new: 60, driver-too-old: 55, arch-dropped: 30}
    match: [cuda_error_invalid_ptx, ptx jit compilation failed, cudaerrorinvalidptx, failed to load ptx,
            error occurred during ptx compilation]

  # The driver

  - id: driver-below-image
    means: The container asks for a newer CUDA than the host's driver gives.
    causes: {driver-too-old: 97}
    match:
      - 'unsatisfied condition: (cuda|brand|driver)'
      - please update your driver to a newer version
      - was built for nvidia driver release
      - requirements not met[^\n]{0,80}(cuda|driver)
      - this container (was built for|requires)[^\n]{0,40}driver

  - id: driver-too-old
    means: The driver is older than this CUDA needs.
    causes: {driver-too-old: 93}
    match:
      - driver on your system is too old
      - (graphics|cuda|nvidia|gpu) driver[^\n]{0,60}(too old|out of date|outdated|(?<!which )is older than|not recent enough)
      - compiled with an unsupported toolchain
      - unsupported_?ptx_?version
      - forward compatibility was attempted on non supported hw
      - compat_?not_?supported_?on_?device
      - call_?requires_?newer_?driver
      - not supported in the installed cuda driver
      - driver in your machine[^\n]{0,60}(lower|less|older)
      - update (the|your) (graphics|gpu) driver
      - driver[^\n]{0,60}supports (up to )?cuda[^\n]{0,60}\bbut\b
      - supports cuda [\d.]+[^\n]{0,40}(required|requires)
      - (cudagetdevicecount|cuda error|cuda failure)[^\n]{0,200}error 804\b
      - cuda (runtime )?(failure|error)[ :(]*(36|222|804)\b
      - requires (a )?newer (cuda |nvidia )?driver
      - driver does not support the required
      - minimum required (nvidia )?driver
      - 'libcuda\.so[.\d]*: undefined symbol'
      - undefined symbol:? cu(launch|mem|ctx|device|module|stream|graph|getproc|tensormap|library)

  - id: driver-insufficient
    means: CUDA found no driver that is new enough, which is also what it says when it finds none.
    stack_decides: true
    causes: {driver-too-old: 92, container-runtime: 40}
    match:
      - driver version is insufficient
      - insufficient_?driver
      - cuda (failure|error)[ :(]*35\b
      - (cudagetdevicecount|cuinit)\W*(failed|returned)\W+(error\W+)?35\b

  - id: driver-or-device
    means: The driver or the GPU could not be used. The lines after it may say which.
    stack_decides: true
    causes: {driver-too-old: 60, container-runtime: 45, arch-dropped: 30}
    match: [there is a problem with the (graphics|cuda) driver]

  - id: container-start
    means: The container engine could not hand the GPU to the container.
    causes: {container-runtime: 94}
    match:
      - nvidia-container-(cli|runtime|toolkit)[^\n]{0,200}(error|fail|not found|no such)
      - could not select device driver
      - unknown (or invalid )?runtime (name|specified)
      - unresolvable cdi devices
      - (cdi device injection|failed to inject cdi)
      - 'unknown flag: --gpus'
      - error running (prestart )?hook
      - wsl environment detected but no adapters
      - the nvidia driver was not detected
      - did you use nvidia-docker
      - error executing hook[^\n]{0,60}nvidia
      - nvidia-(ctk|cdi-hook)[^\n]{0,120}(exit (code|status)|fail)
      - error gathering device information[^\n]{0,80}nvidia
      - failed to discover gpu vendor
      - nvidia-container-runtime\W+executable file not found
      - no runtime for "nvidia" is configured
      - invoking the nvidia container runtime hook directly
      - failed to create nvidia container runtime
      - failed to generate cdi spec
      - create nvidia_driver_[\d.]+
      - error while creating mount source path[^\n]{0,80}nvidia
      - oci runtime[^\n]{0,300}(libnvidia|nvidia-persistenced|/dev/nvidia)
      - insufficient nvidia\.com/gpu
      - gpu access blocked by the operating system

  - id: driver-out-of-step
    means: The driver's library does not match its kernel module, or a stub stands in for it.
    causes: {container-runtime: 91}
    match:
      - driver/library version mismatch
      - unsupported display driver / cuda driver combination
      - system_?driver_?mismatch
      - kernel version [\d.]+ does not match dso version
      - (driver is a stub library|stub_?library)
      - failed to initialize nvml
      - lib(cuda|nvidia-ml)\.so[.\d]*[^\n]{0,40}file too short
      - (cudagetdevicecount|cuinit|cuda initialization)[^\n]{0,250}(named symbol not found|os call failed|cuda_error_not_found)
      - cuda (runtime )?(failure|error)[ :(]*(34|803)\b
      - 'api mismatch: the client has'

  - id: no-driver
    means: No NVIDIA driver is visible to this process.
    causes: {container-runtime: 89}
    match:
      - found no nvidia driver
      - lib(cuda|nvidia-ml)\.so(\.1)?\W[^\n]{0,30}(cannot open|not found|no such file)
      - (could not|couldn't|cannot|failed to|unable to) (load|open|find)[^\n]{0,30}(libcuda\.so|libnvidia-ml|nvcuda\.dll)
      - couldn't communicate with the nvidia driver
      - 'libcuda reported version is: (not.found|invalid.argument)'
      - the cuda driver could not be loaded
      - kernel driver does not appear to be running
      - /dev/nvidia\w* does not exist
      - 'nvidia-smi\W+(command not found|not found|executable file not found)'
      - was unable to find libcuda
      - nvml(error)?[ _]?(shared )?library ?not ?found
      - cuda driver library cannot be found
      - driver ?not ?loaded
      - libcuda\.so cannot found

  - id: no-device
    means: CUDA starts, and finds no GPU that it may use.
    stack_decides: true
    causes: {container-runtime: 66, driver-too-old: 30, user-code: 25}
    match:
      - no cuda-capable device
      - (cuda_error_no_device|cudaerrornodevice)
      - no cuda gpus are available
      - failed call to cuinit
      - cuda driver initialization failed
      - no supported gpu device was found
      - no visible gpu devices
      - 'cuda runtime error \((30|38|100|999)\)'
      - (no|unable to find a) supported (cuda |gpu )?devices? (was )?found
      - (unexpected error from|failed (in|at)) cudagetdevicecount
      - cudagetdevice(count)?\(\) failed
      - no_?cuda_?capable_?device
      - torch is not able to use gpu
      - torch\.cuda\.is_available\(\) is false
      - cuda-capable device(s| ?\(s\))? (are|is/are) busy or unavailable
      - cuda (failure|error)[ :(]*(38|100|802|999)\b
      - cudaerrordevicesunavailable

  - id: driver-in-a-bad-state
    means: The driver is loaded, and does not answer. That often follows a suspend or an update.
    stack_decides: true
    causes: {container-runtime: 68, driver-too-old: 30}
    remedy: Reboot, or run `sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm`. `gpuenv doctor` checks the rest.
    match: [cuda unknown error, 'cuinit\W+[^\n]{0,40}(cuda_error_unknown|unknown error)']

  - id: no-fabric-manager
    means: The GPUs are joined by NVSwitch, and the service that sets that up is not running.
    causes: {container-runtime: 92}
    remedy: Install and start nvidia-fabricmanager on the host, at the driver's own version.
    match: [system not yet initialized]

  - id: shared-memory
    means: The container's /dev/shm is too small. Run it with --shm-size 2g.
    causes: {container-runtime: 90}
    match:
      - insufficient shared memory
      - out of shared memory
      - 'killed by signal: bus error'
      - unable to write to file </torch_
      - error while creating shared memory segment
      - unable to (open|allocate) shared memory

  # The libraries

  - id: cuda-library-missing
    means: A CUDA library of the version that this build loads is not installed, or not on the library path.
    causes: {cuda-mismatch: 90}
    in_addon: {extension-mismatch: 92}
    match:
      - lib(cudart|cublas|cublaslt|cufft|curand|cusolver|cusparse|nvrtc|nvjitlink|nvtoolsext|nccl|npp\w+)[\w.*\[\]-]*\W[^\n]{0,30}(cannot open|not found|no such file)
      - (could not|couldn't|cannot|can not|failed to|unable to) (load|open|find|dlopen|locate)[^\n]{0,60}(lib)?(cudart|cublas|cufft|curand|cusolver|cusparse|nvrtc)[\w.-]*\.(so|dll)
      - (cudart|cublas|cublaslt|cufft|curand|cusolver|cusparse|nvrtc)[\w-]*\.dll[^\n]{0,60}(not found|missing|not configured)
      - third-party dynamic library \((lib)?(cudart|cublas|cufft|curand|cusolver|cusparse|nvrtc|nccl)
      - failed to open libnvrtc-builtins
      - nvrtc_error_builtin_operation_failure
      - (image not found|library not loaded)[^\n]{0,40}libcu(dart|blas)
      - failure finding "lib(nvrtc|cu(?!dnn))
      - (could not find|depends on) (module )?\W(cudart|cublas|cufft|nvrtc)[\w-]*\.dll
      - 'libcu(pti|tensor|sparselt|file)[\w.]*: cannot open'

  - id: cuda-versions-differ
    means: Two parts of the stack were built for different versions of CUDA.
    causes: {cuda-mismatch: 91}
    match:
      - undefined symbol:? \W?(__nvjitlink|cublas|cusparse|cusolver|cufft|__cuda|cuda[a-z]|nccl|cupti|nvrtc)
      - symbol \w+,? version lib(cublas|cudart|nvjitlink|cusparse|cusolver)
      - version .lib(cudart|cublas|cufft|cusparse)[\w.]*' not found
      - outdated (cuda|cublas|cufft|cusolver|cusparse|cupti) installation
      - found (cuda|cublas|cufft|cusolver|cusparse|cupti) version \d+, but jax was built
      - unable to load (cusparse|cusolver|cublas|cufft|cupti)
      - unsupported \.version
      - installed paddle is compiled with cuda[^\n]{0,80}but
      - '(libnvjitlink|libcublas(lt)?|libcusparse)\.so[.\d]*: undefined symbol'
      - (cublas|cusparse|cufft|cusolver) (library|version)[^\n]{0,40}(is )?(older|mismatch)
      - (cuda|cupy)[^\n]{0,60}(built|compiled) (with|for|against) cuda[^\n]{0,60}\bbut\b
      - cuda version mismatch
      - nvrtc[^\n]{0,40}version mismatch
      - nvjitlink[^\n]{0,60}(newer than|bad input)

  - id: compiler-parts-missing
    means: The framework compiles at run time, and part of CUDA's compiler is not installed.
    causes: {cuda-mismatch: 78}
    match:
      - libdevice not found
      - couldn't find a suitable version of ptxas
      - cannot open source file "(cuda_\w+|vector_types)\.h"
      - libdevice is required
      - no ptx compilation provider is available
      - failed to launch ptxas
      - failed to (auto-detect cuda root|find cuda headers)

  - id: build-without-cuda
    means: The installed build of the framework has no CUDA in it.
    causes: {python-deps: 78}
    remedy: Install its build for CUDA.
    fix: {gpu_build: true}
    match:
      - (?<!runtimeerror. )not compiled with cuda
      - cuda-enabled jaxlib is not installed
      - compile with use_cuda=1
      - installed cpu version paddle
      - provider 'cudaexecutionprovider' is not in available
      - (cannot use gpu|cannot use cudaplace)[^\n]{0,80}cpu
      - (?<!runtimeerror. )(?<!is )not compiled with gpu
      - please recompile or reinstall paddle with (gpu|cuda)
      - gpu is not enabled

  - id: cudnn-versions-differ
    means: The cuDNN that was loaded is not the one that this build needs.
    causes: {cudnn-mismatch: 94}
    match:
      - loaded runtime cudnn library
      - cudnn (version |lib |library )?(mismatch|incompatibility)
      - cudnn_status_(sublibrary_)?version_mismatch
      - cudnn_status_sublibrary_loading_failed
      - outdated cudnn installation
      - found cudnn version \d+, but
      - compiled with cudnn[^\n]{0,60}but
      - libcudnn v\d+ with header v\d+ unmatched
      - libcudnn\w*\.so[^\n]{0,20}undefined symbol
      - undefined symbol:? \W?(_zn\d+)?cudnn
      - version .?libcudnn\w*\.so
      - (cannot|could not) (load|locate) symbol cudnn
      - cudnn (failure|error)[ (](1002|1008)\b
      - cudnn[^\n]{0,40}(compiled|built) (against|with) [^\n]{0,60}\bbut\b
      - requires cudnn[^\n]{0,30}(or (above|higher|later)|but)
      - procedure entry point[^\n]{0,120}cudnn

  - id: cudnn-missing
    means: The cuDNN that this build loads is not installed, or not on the library path.
    causes: {cudnn-mismatch: 88}
    in_addon: {cudnn-mismatch: 88}
    match:
      - libcudnn[\w.*\[\]-]*\W[^\n]{0,30}(cannot open|not found|no such file)
      - (could not|couldn't|cannot|can not|failed to|unable to) (load|open|find|dlopen|locate)[^\n]{0,60}cudnn[\w.-]*\.(so|dll)
      - cudnn[\w ]{0,30}\.dll[^\n]{0,60}(not found|missing|not configured)
      - third-party dynamic library \((lib)?cudnn
      - (cannot|unable to) load cudnn
      - could not (locate|load library) zlibwapi
      - (could not find|depends on) (module )?\Wcudnn[\w-]*\.dll
      - unable to load any of \{(lib)?cudnn
      - cudnn is not (enabled|available)
      - cudnn_dso_handle
      - check (your )?cudnn library
      - could not load library (lib)?cudnn

  - id: library-failed-to-load
    means: The framework's CUDA part could not be loaded.
    stack_decides: true
    causes: {cuda-mismatch: 58, cudnn-mismatch: 54, python-deps: 22}
    in_addon: {extension-mismatch: 76}
    match:
      - failed to create cudaexecutionprovider
      - (loadlibrary failed with error 12[67]|failed to load library[^\n]{0,200}providers_cuda)
      - cuda_path is set but cuda wasn.?t able to be loaded
      - cannot dlopen some gpu libraries
      - dll load failed
      - winerror 12[67]
      - failed to load the native tensorflow runtime
      - cupy is not correctly installed
      - unable to initialize backend 'cuda'
      - no gpu/tpu found
      - failed to import cupy
      - cuda environment is not correctly set up
      - skipping registering gpu devices
      - could not find module '[^'\n]*(libmxnet|cuda)[\w.]*\.dll
      - invalid mex-file

  # Add-ons

  - id: framework-symbol
    means: A compiled library needs a symbol that the installed framework lacks, so it was built for another release of it.
    causes: {extension-mismatch: 91}
    of_addon: true
    match:
      - ^(?!.*(warn|/(torch|tensorflow)/lib)).*undefined symbol:? \W?(_zt[ivs]n|_zn[kr]*)\d{1,2}(c10|at|torch|tensorflow|tsl|caffe2|absl|google)(?![a-z])(?!\w*[ekrpo]ss)
      - ^(?!.*(warn|/torch/lib)).*undefined symbol:? \W?(aoti_)?torch_
      - ^(?!.*(warn|/torch/lib)).*undefined symbol:? \W?(thpvariable|thc\w|_zn\d+(pybind11|vision))
  - id: symbol-of-the-old-abi
    means: >-
      A compiled library needs a symbol that the installed framework lacks. It was built for another release, and with
      the C++ ABI from before C++11, which PyTorch has left with 2.7 and conda's builds never had.
    causes: {extension-mismatch: 92}
    of_addon: true
    match: ['^(?!.*(warn|/torch/lib)).*undefined symbol:? \W?_zn[kr]*\d{1,2}(c10|at|torch|tensorflow|caffe2)\w*[ekrpo]ss']
  - id: framework-of-two-releases
    means: The framework's own libraries are of different releases, or another copy is on the library path.
    causes: {python-deps: 84}
    remedy: Take other copies off LD_LIBRARY_PATH. If that does not help, uninstall the framework and install it again.
    match: ['/(torch|tensorflow)/lib[^\n]{0,80}undefined symbol:? \W?_zn[kr]*\d{1,2}(c10|at|torch|tensorflow|caffe2)']
  - id: addon-does-not-load
    means: An add-on's compiled part does not load beside the installed framework.
    causes: {extension-mismatch: 89}
    of_addon: true
    match:
      - operator \w+::\w+ does not exist
      - no such operator \w+::\w
      - "'_opnamespace' (object |'\\w+' object )has no attribute"
      - (couldn't|can't|cannot|could not) load (custom )?c\+\+(/cuda)? (ops|extensions)
      - could not load this library:[^\n]{0,300}\.(so|pyd)
      - (compiled|built) with different cuda (major )?versions
      - (xformers|mmcv|detectron2)[^\n]{0,20} was built for
      - partially initialized module 'torchvision' has no attribute
      - lib(torch\w*|c10\w*|caffe2\w*)\.so[.\d]*\W+cannot open
      - no module named '(\w+\.(_c|_ext|_c_\w+)|\w+_cuda|\w+\.ops\._\w+)'
      - cannot import name '_(c|ext)' from
      - name '_c' is not defined
      - cuda setup failed despite (gpu|cuda) being available
      - (required library version not found|could not find the bitsandbytes cuda binary|configured cuda binary not found)
  - id: addon-without-cuda
    means: An add-on was built for the CPU alone, or without the kernels for this GPU.
    causes: {extension-mismatch: 87}
    of_addon: true
    match:
      - (runtimeerror. |is )not compiled with (cuda|gpu)( support)?
      - was(n't| not) (build|built|compiled) with (cuda|gpu) support
      - (was )?compiled without (gpu|cuda) support
      - could not run '(?!aten::)\w+::\w+' with arguments from the 'cuda' backend
      - implementation for device cuda[:\d]* not found
      - no operator found for .memory_efficient_attention
  - id: addon-needs-a-newer-gpu
    means: An add-on has no kernels for so old a GPU.
    causes: {extension-mismatch: 96}
    of_addon: true
    remedy: Turn that add-on off, for example with another attention backend, or use a newer GPU.
    match: [only supports ampere gpus or newer, 'flashattention[^\n]{0,60}(only supports|requires)[^\n]{0,40}(ampere|sm_?[89]\d)']

  # Compilers

  - id: nvcc-of-another-cuda
    means: The nvcc that was found is of another CUDA than the framework was built with.
    causes: {build-toolchain: 95}
    of_addon: true
    remedy: Install the toolkit of CUDA {0}, and set CUDA_HOME to it. Or take the framework's build for your nvcc's CUDA.
    match:
      - mismatches the version that was used to compile\s+pytorch \((\d+\.\d+)
      - does not match the version torch was compiled with (\d+\.\d+)
      - detected cuda version \([\d.]+\) mismatches
      - version of cuda that does not match
      - installed cuda version [\d.]+ does not match
  - id: gcc-too-new
    means: nvcc does not accept so new a C++ compiler.
    causes: {build-toolchain: 95}
    of_addon: true
    remedy: Compile with gcc {0} or an earlier one.
    fix: {conda: "gxx_linux-64={0}.*", apt: "g++-{0}", env: {CC: "gcc-{0}", CXX: "g++-{0}"}}
    match:
      - gcc versions later than (\d+)
      - unsupported (gnu|clang|microsoft visual studio) version
      - is (greater|less) than the (maximum|minimum) required version by cuda
  - id: compiler-too-old
    means: The compiler is too old for the code, or its C++ standard is.
    causes: {build-toolchain: 90}
    of_addon: true
    remedy: Install a newer gcc, and an nvcc that accepts it. Take any older -std out of the package's flags.
    match:
      - you need c\+\+\d\d to compile
      - c\+\+\d\d or later compatible compiler is required
      - too old version of gcc|we need gcc \d+ or later
      - (unrecognized command.line option|value) .{1,7}c\+\+(1[47]|2\w)
      - is only supported on cuda [\d.]+ and above
      - parameter packs not expanded with
  - id: nvcc-too-old-for-gpu
    means: The nvcc that was found is older than this GPU.
    causes: {build-toolchain: 80, arch-too-new: 70}
    of_addon: true
    stack_decides: true
    remedy: Install a CUDA toolkit that knows the GPU, of the framework's major version, and set CUDA_HOME to it.
    match: ['unsupported gpu architecture ''?compute_(75|8\d|9\d|1\d\d)']
  - id: no-nvcc
    means: Something compiles CUDA code, and finds no CUDA toolkit.
    causes: {build-toolchain: 92}
    of_addon: true
    remedy: Install the CUDA toolkit of the framework's own CUDA version, and set CUDA_HOME to it.
    match:
      - cuda_home (environment variable is not set|does not exist)
      - 'no such file or directory: ''[^''\n]*nvcc'''
      - 'nvcc\W+(command )?not found|nvcc was not found|(could not|cannot|failed to) (find|locate|execute)\W+nvcc'
      - no cmake_cuda_compiler could be found|cuda toolkit not found
      - 'fatal error\W+(cuda\w*|cu(blas|sparse|solver|rand|dnn)\w*|nv/target|thrust/\w+|crt/\w+)(\.h)?\W+no such file'
      - cannot find -l(cuda|cublas|curand|nvrtc)
  - id: no-compiler
    means: Something compiles as it runs or is installed, and finds no C or C++ compiler, or none of Python's headers.
    causes: {build-toolchain: 92}
    of_addon: true
    remedy: Install a C++ compiler, ninja and Python's headers.
    fix: {conda: cxx-compiler ninja, apt: g++ python3-dev ninja-build}
    match:
      - failed to find c compiler|no working c\+\+ compiler|no cmake_c(xx)?_compiler could be found
      - 'python\.h\W+(no such file|not found)'
      - ninja is required to load c\+\+ extensions
      - (command|no such file or directory:|unable to execute) '[\w/-]*(gcc|g\+\+|cc|c\+\+)'( failed)?:? no such file
      - '''which'', ''(c\+\+|g\+\+)''|cannot execute .cc1plus|error trying to exec .cc1plus'
  - id: no-windows-compiler
    means: Something compiles, and finds no Microsoft C++ compiler.
    causes: {build-toolchain: 92}
    remedy: Install Visual Studio's C++ build tools, and run from their developer prompt.
    match: ['microsoft visual c\+\+ [\d.]+ (or greater )?is required', '''where'', ''cl''|cannot find compiler ''cl\.exe''|could not find msvc|error checking compiler version for cl\b']
  - id: source-for-another-release
    means: The add-on's source uses a part of the framework that this release lacks.
    causes: {extension-mismatch: 85}
    of_addon: true
    remedy: Take releases of the add-on and of the framework from the same time.
    match: ['(thc|th|aten|c10|torch)/[\w/]+\.(h|cuh)\W+no such file', '(at_check|thc\w+)\W+ (was not declared|is undefined)']
  - id: build-failed
    means: A compilation failed. Its first error is further up in the log.
    causes: {build-toolchain: 55}
    of_addon: true
    match:
      - 'error building extension|error compiling objects for extension|ninja: build stopped|nvcc fatal'
      - command '[^'\n]*(nvcc|gcc|g\+\+|cl\.exe|ninja)[^\n]{0,200}(failed with exit|returned non-zero)
      - failed building wheel for

  # Python's packages

  - id: numpy-2
    means: A package was made for NumPy 1, and NumPy 2 is installed.
    causes: {python-deps: 94}
    remedy: Hold NumPy below 2, or update that package.
    fix: {pip: numpy<2, pythons: "<=3.12"}
    match:
      - compiled using numpy 1\.x
      - _array_api not found
      - numpy is not available
      - was removed in the numpy 2
      - numpy\.dtype size changed, may indicate binary incompatibility\. expected 96 from

  - id: numpy-2.6
    means: This TensorFlow does not import with NumPy 2.6 or later.
    causes: {python-deps: 94}
    remedy: Hold NumPy below 2.6.
    fix: {pip: numpy<2.6}
    match: ["'builtin_function_or_method' object has no attribute '_tf_api_names'"]

  - id: numpy-aliases
    means: The code uses a name that NumPy 1.24 has removed.
    causes: {python-deps: 94}
    remedy: In your own code, write float, int or bool. If a package uses it, update that, or hold NumPy below 1.24.
    match: ["module 'numpy' has no attribute '(bool|int|float|object|str|long|typedict)'"]

  - id: protobuf-4
    means: A package's generated code is too old for protobuf 4.
    causes: {python-deps: 94}
    remedy: Hold protobuf below 3.21, or update that package.
    fix: {pip: protobuf<3.21}
    match: ['descriptors cannot (not )?be created directly', downgrade the protobuf package]

  - id: numpy
    means: NumPy is of another generation than the one that a package was made for.
    causes: {python-deps: 93}
    match:
      - module 'numpy[\w.]*' has no attribute
      - numpy\.\w+ size changed, may indicate binary incompatibility\. expected \d+ from
      - numpy[\w.]* failed to import
      - compiled against (numpy )?(api|abi) version
      - cannot convert a symbolic [^\n]{0,120}to a numpy array
      - cannot import name '\w+' from 'numpy
      - no module named 'numpy\._?core
      - unable to convert function return value to a python type
      - object __array__ method not producing an array

  - id: protobuf
    means: The protobuf package does not match the code that the framework was generated with.
    causes: {python-deps: 93}
    match:
      - protobuf gencode/runtime
      - "'messagefactory' object has no attribute"
      - unexpected keyword argument 'serialized_options'
      - cannot import name '\w+' from 'google\.protobuf
      - requires version [\d.]+ of the protocol buffer
      - incompatible protobuf

  - id: packages-disagree
    means: The installed Python packages do not fit each other, or this Python.
    causes: {python-deps: 76}
    match:
      - "(modulenotfounderror|importerror): (no module named|cannot import name)"
      - "(?<!'rocm': )(?<!'tpu': )module '(tensorflow|keras|jax|jaxlib|scipy|torch|ml_dtypes|distutils|collections|pil)[\\w.]*' has no attribute"
      - jaxlib (is )?version[^\n]{0,80}(jax|incompatible)
      - no matching distribution found
      - could not find a version that satisfies
      - resolutionimpossible
      - multiple cupy packages are installed
      - unsupported model ir version
      - keras requires tensorflow
      - requires (numpy|protobuf|keras|ml.dtypes)[^\n]{0,60}but you have
      - not a supported wheel on this platform
      - "'str' object has no attribute 'decode'"
      - version .glibc(xx)?_[\d.]+' not found
      - version .cxxabi_[\d.]+\W+not found
      - module 'google\.protobuf[\w.]*' has no attribute
      - requires a different python
      - ^(?!.*warn).*undefined symbol:? \W?(ijit_|_?py)
      - (opset|ir version) \d+ is under development
      - is only supported with keras [23]|keras 3[^\n]{0,40}not yet supported
      - (pjrt|plugin) api version[^\n]{0,60}(mismatch|does not match|older)
      - requires jaxlib
      - jax_cuda\d+_plugin version[^\n]{0,80}not compatible
      - (onnx runtime|onnxruntime) only \*?guarantees\*? support
      - module '(onnxruntime|cupy|paddle|cv2|setuptools|pkgutil|h5py|typing\w*)[\w.]*' has no attribute
      - have conflicting dependencies
      - another metric with the same name already exists
      - cannot register 2 metrics

  - id: system-library-missing
    means: A package links a system library that is not installed, or not in that version.
    remedy: Install the system package that holds it. In a project, name that under `apt` in gpuenv.yaml.
    causes: {python-deps: 77}
    match: ['^(?!.*(warn|dlerror|libtpu)).*\blib(?!cu(?!rl)|nv|nccl|npp|onnxruntime)[\w.+-]+\.so[.\d]*: cannot open shared object']

  - id: executable-stack
    means: This build asks for an executable stack, which glibc refuses from 2.41 on. Use an older base image.
    causes: {known-defect: 90}
    match: [cannot enable executable stack]

  # Memory and the program

  - id: out-of-memory
    means: The GPU ran out of memory.
    causes: {out-of-memory: 88}
    match:
      - out of (device |gpu )?memory(?! trying to allocate)
      - (outofmemory|out_of_memory|cudaerrormemoryallocation)
      - (resourceexhausted|resource[_ ]exhausted)
      - \boom when allocating
      - failed to allocate (memory|request|[\d.]+ ?[kmg])
      - available memory of \d+ is smaller than requested
      - (insufficient|not enough) (gpu |device )?memory
      - (stored in|available for the) (kv )?cache|kv cache (memory|is needed)
      - free memory on device[^\n]{0,60}less than desired
      - dst tensor is not initialized
      - gpu (is )?low on memory
      - maximum variable size allowed on the device is exceeded
      - cuda (runtime )?(failure|error)[ :(]*2\b(?!\.)
      - cudamalloc (retry )?failed
      - cannot allocate [\d.]+ ?[kmg]i?b memory on gpu
      - parallel:gpu:array:oom
      - cnmem_status_out

  - id: allocation-failed
    means: A CUDA library could not get the memory that it needs to start or to work.
    causes: {out-of-memory: 74}
    match:
      - (cudnn|cublas|cusolver|cusparse|curand)_status_(internal_error_\w+_)?alloc(ation)?_failed
      - cufft_alloc_failed
      - failed to set dropout descriptor
      - minimum workspace size
      - cudnn (failure|error)[ (](2)\b
      - cublas (failure|error)[ (](3)\b

  - id: host-memory
    means: The host ran out of memory, not the GPU.
    causes: {out-of-memory: 70}
    match:
      - std::bad_alloc
      - \bmemoryerror\b
      - can(no|')t allocate memory
      - unable to allocate [\d.]+ [kmgt]ib for an array
      - paging file is too small
      - oomkilled
      - 'killed by signal: killed'
      - \bbad allocation\b

  - id: bad-index
    means: A kernel was given an index or a label that is out of range. The errors after it only follow from that.
    causes: {user-code: 95}
    match:
      - assertion .[^\n]{0,160}(srcindex|n_classes|index out of bounds|indexvalue|idx_dim|input_val|cur_target|target_val)
      - device-side assert(?!ions)
      - (cudaerrorassert|cuda_error_assert)
      - label value[^\n]{0,40}outside the valid range
      - index out of range in self
      - target -?\d+ is out of bounds
      - indices\[[\d, ]+\] = -?\d+ is not in \[
      - assertion .[^\n]{0,160}(index (>=|<)|ind >=|t >= 0|out of bounds|probability tensor)
      - cuda (runtime )?(failure|error)[ :(]*(59|710)\b
      - indices element out of data bounds
      - index -?\d+ is out of (bounds|range) for

  - id: wrong-device
    means: The program asks for a GPU that is not there, or mixes tensors from different devices.
    causes: {user-code: 90}
    match:
      - invalid device (ordinal|id)\b
      - (cuda_error_invalid_device|cudaerrorinvaliddevice)\b
      - expected all tensors to be on the same device
      - (tensors are|arguments are located) (on|not at the same|on different) (different )?(gpus|device)
      - input type \([\w.:]+\) and (weight|bias) type
      - expected (object of|tensor (for|to have)) [^\n]{0,60}(backend|device|type)
      - attempting to deserialize object on cuda device \d
      - can't convert cuda[^\n]{0,10} tensor to numpy
      - implicit conversion to a numpy array is not allowed
      - got \([^)\n]{0,80}torch\.cuda\.\w+tensor[^\n]{0,120}but expected
      - (indices|input and (hidden|parameter) tensors)[^\n]{0,50}(same device|current device)
      - must have its parameters and buffers on device
      - cannot assign a device for operation[^\n]{0,200}explicitly assigned
      - unsupported type <class 'numpy\.ndarray'>
      - duplicate gpu detected
      - require all inputs live on the same context
      - was not initialized on context
      - cuda (runtime )?(failure|error)[ :(]*101\b
      - found at least two devices
      - cannot pin 'torch\.cuda
      - expected a 'c\w+' device type for generator
      - (array|tensor) resides[^\n]{0,60}different from the current device
      - received incompatible devices
      - (physical|virtual) devices cannot be modified after
      - numpy and cupy (arrays )?(are mixed|must not be used together)
      - gpu id[^\n]{0,40}(less than gpu count|out of range)
      - conversion to \w+ from gpuarray is not possible

  - id: forked-after-cuda
    means: The program forks after it has started CUDA.
    causes: {user-code: 90}
    remedy: Start its worker processes with multiprocessing's `spawn` method, or before it touches the GPU.
    match: [cannot re-initialize cuda in forked]

  - id: wrong-shape
    means: An operation was given tensors whose shapes or types do not fit.
    causes: {user-code: 86}
    match:
      - shapes cannot be multiplied
      - (size|shape|dimension)s? (mismatch|inconsistent)
      - incompatible shapes
      - must match the size of tensor
      - is invalid for input of size
      - expected (scalar type|input batch_size|\d\w*-?\s?dimensional input|more than 1 value per channel)
      - given groups=\d+, weight of size
      - got invalid dimensions for input
      - (invalid rank for input|unexpected input data type)
      - dimensions must be equal
      - backward can only be called in training mode
      - non-contiguous input
      - sizes of tensors must match
      - (is incompatible with the layer|could not be broadcast together)
      - input to reshape is a tensor with
      - found dtype \w+ but expected
      - (mat1 and mat2|tensors) must have the same dtype
      - broadcast dimension mismatch
      - target size \([^\n]{0,60}(must be the same as|different to the) input size
      - shapes? [^\n]{0,60}(are incompatible|not aligned)
      - matrix size-incompatible
      - negative dimension size
      - (logits and labels|all input arrays) must have the same
      - kernel size can't be greater than
      - output size is too small
      - expected (input|\dd)[^\n]{0,60}(but got|\(got)
      - (input\.size\(-1\) must be equal|expected hidden(\[\d\])? size)
      - (expected|requires) [^\n]{0,40}(to have the same dtype|contracting dimensions)
      - (operands|operand) [^\n]{0,80}(dimensions|shape)[^\n]{0,80}(do(es)? not match|incompatible)
      - (matrix|array) dimensions must agree
      - (invalid (feed )?input name|required inputs \([^\n]{0,80}missing)
      - not implemented for '(half|long|int|bool|byte)'

  - id: misuse
    means: The program uses the framework in a way that it does not allow.
    causes: {user-code: 84}
    match:
      - modified by an inplace operation
      - backward through the graph a second time
      - does not require grad and does not have a grad_fn
      - operation not permitted when stream is capturing
      - tracer(array|bool|integer)conversionerror|concretizationtypeerror
      - rnn mask that does not correspond to right-padded

  # Errors that many faults end in

  - id: bad-argument
    means: A CUDA library refused the arguments of a call.
    stack_decides: true
    causes: {user-code: 48, cudnn-mismatch: 24, known-defect: 22, out-of-memory: 21}
    match:
      - cudnn_status_(bad_param|not_supported)
      - cublas_status_(invalid_value|not_supported)
      - cufft_invalid_(size|value)
      - invalid configuration argument
      - cudnn (failure|error)[ (](3|9|2000|3000)\b
      - cublas (failure|error)[ (](7|15)\b
      - 'cuda(error| error: |_error_)invalid.?(argument|value|configuration)'
      - too many resources requested for launch

  - id: bad-argument-to-foreign-library
    means: Paddle opens whichever cuBLAS it finds, and one of another CUDA refuses its calls.
    frameworks: paddle
    stack_decides: true
    causes: {cuda-mismatch: 52}
    match: ['cublas error\(7\)', cublas_status_invalid_value]

  - id: illegal-access
    means: A kernel read or wrote memory that is not its own.
    stack_decides: true
    causes: {user-code: 46, known-defect: 28, out-of-memory: 24, arch-too-new: 30}
    match:
      - illegal (memory access|instruction was)
      - (cuda_error_illegal_\w+|cudaerrorillegal)
      - misaligned address
      - (unspecified launch failure|cuda_error_launch_failed)
      - cuda (runtime )?(failure|error)[ :(]*(77|700|719)\b
      - cudaerrorlaunchfailure

  - id: library-did-not-start
    means: cuDNN or cuBLAS could not start, or found no way to run an operation.
    after_loading: true
    stack_decides: true
    causes: {out-of-memory: 44, cudnn-mismatch: 36, arch-too-new: 30, driver-too-old: 26, known-defect: 21}
    match:
      - (cudnn|cublas)_status_(not_initialized|internal_error)
      - (could not|failed to) create (cudnn|cublas) handle
      - (failed to get convolution algorithm|no algorithm worked|fail to find the dnn implementation)
      - (dnn library initialization failed|dnn library is not found)
      - unable to find (a valid cudnn algorithm|an engine to execute)
      - without blas support
      - cudnn (failure|error)[ (](1|4|1001|4000)\b
      - cublas (failure|error)[ (](1|14)\b
      - failed to find any [\w ]{0,30}convolution algorithm
      - (cusolver|cublas) has not been initialized
      - failed to determine best cudnn convolution algorithm
      - failed to (initialize|set up) (cublas|cudnn)
      - no (valid engine configs|execution plans support)
      - no (dnn|blas) support for stream
      - (dnn|blas) support is not initialized
      - all algorithms tried for
      - curand_status_(initialization_failed|launch_failure)
      - cusparse_status_not_initialized
      - getblasgemmalgorithms
      - 'cublas runtime error : (library not initialized|resource allocation failed)'

  - id: xla-without-cudnn
    means: XLA could not start cuDNN, most often since it is older than the one that this build was made with.
    causes: {cudnn-mismatch: 62, out-of-memory: 36}
    match: [dnn != nullptr]

  - id: solver-failed
    means: cuSOLVER failed. It needs a cuBLAS of its own version, and memory that the framework has not reserved.
    stack_decides: true
    causes: {out-of-memory: 44, cuda-mismatch: 42}
    match: ['(cusolver|gpusolver)\w*[^\n]{0,40}internal error', cusolver_status_(not_initialized|internal_error)]

  - id: cuda-did-not-start
    means: CUDA could not start in this process.
    stack_decides: true
    causes: {user-code: 38, container-runtime: 36, driver-too-old: 30}
    match: ['cuda[^\n]{0,30}: initialization error', cudaerrorinitializationerror, cuda_error_not_initialized]

  - id: cudnn-kernel-not-launched
    means: cuDNN could not launch one of its kernels.
    stack_decides: true
    causes: {arch-dropped: 56, arch-too-new: 44}
    match: [cudnn_status_execution_failed_cudart]

  - id: fft-failed
    means: cuFFT failed.
    stack_decides: true
    causes: {known-defect: 42, out-of-memory: 34, cuda-mismatch: 22}
    match: [cufft_(internal_error|exec_failed), failed to (make|create) cufft]

  - id: execution-failed
    means: A cuDNN or cuBLAS kernel failed to run.
    after_loading: true
    stack_decides: true
    causes: {arch-too-new: 40, out-of-memory: 30, user-code: 25, known-defect: 24}
    match:
      - (cudnn|cublas)_status_(execution_failed|mapping_error)
      - blas \w*gem[mv]\w* launch failed
      - (cudnn|cublas) (launch failure|runtime error)
      - failed to call thenrnn
      - unexpected error (calling cudnn|occurred during cuda execution)
      - the gpu program failed to execute
      - cudnn (failure|error)[ (](7|8|5000)\b
      - cublas (failure|error)[ (](11|13)\b
      - cudnn_backend_api_failed
      - curand (failure|error)?[ (]*20[12]\b

  - id: cudnn-9-execution-failed
    means: A kernel of cuDNN 9 failed to run. From 9.11 on, it has none for Volta or earlier GPUs.
    stack_decides: true
    causes: {arch-dropped: 39}
    match: ['cudnn (failure|error)[ (]500\d\b', cudnn_backend_api_failed]

  - id: execution-failed-unchecked-input
    means: A cuDNN or cuBLAS kernel failed to run, and PyTorch does not check all that it passes to them.
    frameworks: pytorch
    stack_decides: true
    causes: {user-code: 34, out-of-memory: 30}
    match: [(cudnn|cublas)_status_(execution_failed|mapping_error)]

  - id: cublas-after-bad-index
    means: cuBLAS failed. In PyTorch, it is often the first to notice an earlier kernel's bad index.
    frameworks: pytorch
    stack_decides: true
    causes: {user-code: 45, out-of-memory: 30}
    match:
      - cublas_status_execution_failed
      - 'cublas runtime error : (library not initialized|resource allocation failed)'

  - id: cublas-handle-after-bad-index
    means: cuBLAS could not start. In PyTorch, it is often the first to notice an earlier kernel's bad index.
    frameworks: pytorch
    stack_decides: true
    causes: {user-code: 42, out-of-memory: 30}
    match: [when calling .cublascreate]

  - id: recurrent-layer-failed
    means: One of cuDNN's recurrent layers failed. They need much memory, and have had defects.
    frameworks: tensorflow
    stack_decides: true
    causes: {out-of-memory: 36, known-defect: 33}
    match: [failed to call thenrnn, cudnnrnn(forward|backward)]

  # Warnings that sound programs print too, so that an error beside one comes first

  - id: driver-older-than-compiler
    means: The driver is older than the CUDA compiler, which is often harmless.
    causes: {driver-too-old: 45}
    match: ['driver''s cuda version is [\d.]+ which is older']

  - id: compiler-not-found
    means: Part of CUDA's compiler was not found, which only some operations need.
    causes: {cuda-mismatch: 32}
    match: [can't find libdevice, couldn't invoke ptxas]

  - id: driver-not-seen
    means: The framework warns that it sees no driver, which is sometimes a false alarm.
    causes: {container-runtime: 32}
    match:
      - could not find cuda drivers on your machine
      - can(no|')t initialize nvml
      - no cuda runtime is found
      - no (gpus?|cuda devices?) (is |are |were |was )?(found|available|detected)\b

  - id: pip-conflict
    means: pip has installed packages whose requirements conflict, which is sometimes harmless.
    causes: {python-deps: 34}
    match: ['(requires|has requirement) [\w.-]+ ?[<>=!~][^\n]{0,60}but you(''ll)? have']

  - id: allocator-short
    means: The allocator was refused memory, and may have gone on with less.
    causes: {out-of-memory: 50}
    match: [ran out of memory trying to allocate]
