"""What the add-ons' rows change in a lock. The packages have real names and versions, and no content."""

import hashlib
from pathlib import Path

import pytest

from gpuenv.matrix import builtin
from support.registry import free_port
from support.sources import write_sdist
from support.static_index import list_file
from support.toy import write_wheel

DAY = "2024-01-01"
ON_TORCH = "gpus: a100\nframework: pytorch==2.11.0\n"
FLASH = "2.8.3+cu13torch2.11cxx11abiTRUE"


@pytest.fixture
def nvidia(repo):
    for library_set in (one for one in builtin().library_sets if one.name in ("cu129", "cu130")):
        for pin in (*library_set.pip.values(), *library_set.cudnn.values()):
            repo.offer(*pin.split("=="), DAY)


@pytest.fixture
def makers(repo):
    """flash-attn's source archive names a release page on loopback. Returns that page's folder."""

    def publish(address=repo.address):
        setup = f'URL = "{address}/releases/download/{{tag_name}}/{{wheel_name}}"'
        list_file(write_sdist(repo.index / "flash-attn", "flash_attn", "2.8.3", {"setup.py": setup}), DAY)
        repo.offer("wheel", "0.40", DAY)
        repo.offer("setuptools", "70", DAY)
        return repo.index.parent / "releases/download/v2.8.3"

    return publish


def test_at_least_25_packages_have_rows_and_each_measured_row_has_its_targets():
    builds = builtin().addon_builds.builds
    components = {"cudnn", *(name for library_set in builtin().library_sets for name in library_set.pip)}
    assert len({build.package for build in builds}) >= 25
    for build in builds:
        assert build.stands_for(build.version), build
        assert set(build.libraries) <= components, build
        assert (build.evidence == "measured") == (build.form == "wheel") == bool(build.sass), build


@pytest.mark.usefixtures("nvidia")
def test_a_request_with_no_framework_gets_the_cuda_and_the_libraries_of_its_addon(repo):
    repo.offer("ctranslate2", "4.9.5", DAY)
    repo.offer("onnxruntime", "1.20.0", DAY)
    repo.offer("faster-whisper", "1.2", DAY, "ctranslate2", "onnxruntime")
    result = repo.lock("gpus: h100\npip: faster-whisper")
    assert (result.lock.stack.framework, result.lock.stack.cuda) == ("none", "12.9")
    assert (result.pins["nvidia-cublas-cu12"], "nvidia-cudnn-cu12" in result.pins) == ("12.9.1.4", False)
    assert "ctranslate2 4.9.5 needs nvidia-cublas-cu12 to use the GPU" in result.said
    assert repo.gpuenv("lock", "--locked")


@pytest.mark.usefixtures("nvidia")
def test_an_addon_gets_the_cudnn_that_it_was_built_for_or_is_refused_beside_another(repo):
    repo.offer("ctranslate2", "4.4.0", DAY)
    assert repo.lock("gpus: a100\npip: ctranslate2").pins["nvidia-cudnn-cu12"] == "8.9.7.29"
    beside = "gpus: a100\nframework: pytorch==2.6.0\npip: ctranslate2\n"
    assert "needs cuDNN 8, and the stack has 9" in repo.lock(beside, status=1).error["message"]
    assert "ctranslate2" in repo.lock(f"{beside}skip_imports: ctranslate2").pins


def test_packages_with_no_addon_still_need_a_framework(repo):
    repo.offer("six", "1", DAY)
    assert repo.lock("gpus: h100\npip: six", status=2).error["message"] == "Which framework?"


def test_an_addon_that_does_not_declare_its_framework_gets_it(repo):
    repo.offer("torch-scatter", "2.1.2", DAY)
    assert repo.lock("gpus: h100\npip: torch-scatter").lock.stack.framework == "pytorch"


@pytest.mark.usefixtures("nvidia")
@pytest.mark.parametrize(
    ("settings", "taken", "reason"),
    [
        ("gpus: h100", "3.5.0", ""),
        ("gpus: t4\ndriver: 535", "3.3.0", "was built for CUDA 13, and the stack has CUDA 12.9. So xgboost 3.3.0"),
        ("gpus: p100", "3.2.0", "has no code for the Tesla P100"),
    ],
)
def test_the_newest_release_that_fits_is_taken(repo, settings, taken, reason):
    for release in ("3.2.0", "3.3.0", "3.5.0"):
        repo.offer("xgboost", release, DAY)
    result = repo.lock(f"{settings}\npip: xgboost")
    assert (result.pins["xgboost"], reason in result.said) == (taken, True)


@pytest.mark.usefixtures("nvidia")
def test_a_pinned_release_that_is_also_of_use_on_the_cpu_is_kept_with_a_note(repo):
    repo.offer("xgboost", "3.5.0", DAY)
    assert (
        "So it may work on the CPU alone"
        in repo.lock("gpus: p100\nframework: pytorch==2.6.0\npip: xgboost==3.5.0").said
    )
    assert "has no code for the Tesla P100" in repo.lock("gpus: p100\npip: xgboost==3.5.0", status=1).error["message"]


def test_the_framework_follows_an_addon_to_the_release_that_the_driver_runs(repo):
    repo.offer("torch", "2.10.0", "2026-01-21")
    repo.offer("nvidia-cuda-runtime-cu12", "12.8.90", DAY)
    repo.offer("vllm", "0.19.1", "2026-04-01", "torch==2.10.0")
    repo.offer("vllm", "0.36.0", "2026-10-01", "torch==2.14.0")
    result = repo.lock("gpus: h100\ndriver: 550\npip: vllm")
    assert (result.pins["vllm"], result.lock.stack.version) == ("0.19.1", "2.10.0")
    assert "vllm 0.36.0 was built for CUDA 13" in result.said


def test_the_frameworks_build_has_the_addons_cxx_abi(repo):
    repo.offer("nvidia-cuda-runtime-cu12", "12.4.127", DAY)
    repo.offer("vllm", "0.8.5", "2025-04-28", "torch==2.6.0")
    result = repo.lock("gpus: a100\npip: vllm")
    assert (result.lock.stack.variant, "the ABI from before C++11" in result.said) == ("cu124", True)


def test_no_old_release_is_compiled_for_an_old_gpu(repo, makers):
    makers()
    list_file(write_sdist(repo.index / "flash-attn", "flash_attn", "1.0.9", {"setup.py": ""}), DAY)
    error = repo.lock("gpus: t4\npip: flash-attn", status=1).error
    assert error["message"] == "flash-attn 2.8.3 needs compute capability 8.0, and the Tesla T4 has 7.5."
    assert "flash-attn<2 fits" in error["hint"]


def test_the_makers_wheel_is_locked_by_hash_and_stays_when_their_page_is_gone(repo, makers):
    wheel = write_wheel(makers(), "flash-attn", FLASH, tag="cp312-cp312-linux_x86_64")
    lock = repo.lock(f"{ON_TORCH}pip: [flash-attn]").lock
    (file,) = (file for file in lock.pip if file.name == "flash-attn")
    assert (file.file, file.sha256) == (wheel.name, hashlib.sha256(wheel.read_bytes()).hexdigest())
    assert (file.url.startswith(repo.address), lock.builders, lock.toolchain) == (True, {}, None)
    assert lock.prebuilt[0] not in set(lock.files())

    wheel.unlink()
    list_file(write_sdist(repo.index / "flash-attn", "flash_attn", "2.8.4", {"setup.py": ""}), DAY)
    repo.offer("six", "1", DAY)
    assert file in repo.lock(f"{ON_TORCH}pip: [flash-attn, six]").lock.pip


@pytest.mark.parametrize(
    ("version", "settings", "answers", "said"),
    [
        (FLASH.replace("TRUE", "FALSE"), "", True, "has no wheel of flash-attn 2.8.3 for this stack"),
        (FLASH.replace("2.11", "2.10"), "", True, "has no wheel of flash-attn 2.8.3 for this stack"),
        (FLASH, "", False, "does not answer"),
        (FLASH, "build_env: {FLASH_ATTENTION_FORCE_BUILD: 'TRUE'}", True, "`build_env` sets FLASH_ATTENTION_FORCE"),
    ],
)
def test_with_no_wheel_that_fits_the_source_archive_is_locked(repo, makers, version, settings, answers, said):
    page = makers() if answers else makers(f"http://127.0.0.1:{free_port()}")
    write_wheel(page, "flash-attn", version, tag="cp312-cp312-linux_x86_64")
    result = repo.lock(f"{ON_TORCH}pip: flash-attn\n{settings}")
    assert (result.pins["flash-attn"], result.lock.prebuilt, said in result.said) == ("2.8.3", (), True)
    assert "flash-attn" in result.lock.builders


@pytest.mark.parametrize(("stated_hash", "taken"), [("", "2.1.2+pt211cu130"), ("#sha256=" + "0" * 64, "2.1.2")])
def test_a_page_of_links_gives_the_wheel_for_the_images_python(repo, makers, stated_hash, taken):
    makers()
    described = {"setup.py": f"# pip install torch-scatter -f {repo.address}/whl/torch-2.1.0+cpu.html"}
    list_file(write_sdist(repo.index / "torch-scatter", "torch_scatter", "2.1.2", described), DAY)
    folder, links = repo.index.parent / "whl", []
    for name, release, python in (("scatter", "2.1.2", 311), ("scatter", "2.1.2", 312), ("sparse", "2.1.2", 312)):
        wheel = write_wheel(folder, f"torch-{name}", f"{release}+pt211cu130", tag=f"cp{python}-cp{python}-linux_x86_64")
        links.append(f'<a href="{wheel.name.replace("+", "%2B")}{stated_hash}">wheel</a>')
    Path(folder, "torch-2.11.0+cu130.html").write_text("".join(links))
    result = repo.lock(f"{ON_TORCH}pip: torch-scatter")
    (file,) = (file for file in result.lock.pip if file.name == "torch-scatter")
    assert (file.version, file.file.startswith("torch_scatter"), "cp311" in file.file) == (taken, True, False)


def test_a_fleets_entry_names_packages(repo, makers, tmp_path):
    write_wheel(makers(), "flash-attn", FLASH, tag="cp312-cp312-linux_x86_64")
    entry = "{framework: pytorch==2.11.0, cuda: '13.0', base_image: base%s}"
    Path("fleet.yaml").write_text(f"frameworks: [{entry % ''}, {entry % ', pip: Flash_Attn'}]\ngpus: [t4, a100, h100]")
    plan = repo.gpuenv("plan", "fleet.yaml", "--lock")
    assert [(image["pip"], len(image["gpus"])) for image in plan.images] == [([], 3), (["flash-attn"], 2)]
    assert [(pair["gpu"], "needs compute capability 8.0" in pair["reason"]) for pair in plan.impossible] == [
        ("t4", True)
    ]
    plain, with_addon = (Path(job["lock"]) for job in plan.build)
    assert ("flash_attn" in plain.read_text(), "flash_attn" in with_addon.read_text()) == (False, True)
    assert repo.gpuenv("plan", "fleet.yaml").build == plan.build

    with_addon.write_text(plain.read_text())
    assert "locks something else" in repo.gpuenv("plan", "fleet.yaml", status=2).error["message"]


@pytest.mark.usefixtures("nvidia")
def test_a_cudnn_that_the_project_asks_for_is_judged_too(repo):
    repo.offer("ctranslate2", "4.4.0", DAY)
    error = repo.lock("gpus: a100\npip: [ctranslate2, nvidia-cudnn-cu12==9.*]", status=1).error
    assert "needs cuDNN 8, and the packages bring 9" in error["message"]


@pytest.mark.usefixtures("nvidia")
@pytest.mark.parametrize("package", ["trainer", "torch-scatter"])
def test_a_lock_with_no_framework_gets_one_when_a_new_package_needs_it(repo, package):
    repo.offer("xgboost", "3.5.0", DAY)
    repo.offer("trainer", "1", DAY, "torch")
    repo.offer("torch-scatter", "2.1.2", DAY)
    assert repo.lock("gpus: h100\npip: xgboost").lock.stack.framework == "none"
    assert repo.lock(f"gpus: h100\npip: [xgboost, {package}]").lock.stack.framework == "pytorch"


@pytest.mark.usefixtures("nvidia")
def test_of_two_addons_the_one_with_no_other_release_decides_the_cuda(repo):
    for name, release in (("xgboost", "3.3.0"), ("xgboost", "3.5.0"), ("faiss-gpu", "1.15.1")):
        repo.offer(name, release, DAY)
    assert repo.lock("gpus: h100\npip: xgboost").lock.stack.cuda == "13.0"
    result = repo.lock("gpus: h100\npip: [xgboost, faiss-gpu]")
    assert (result.lock.stack.cuda, result.pins["xgboost"]) == ("12.9", "3.3.0")


@pytest.mark.usefixtures("nvidia")
def test_the_driver_that_an_addons_ptx_needs_is_said(repo):
    repo.offer("ctranslate2", "4.9.5", DAY)
    assert (
        "only PTX for the H100, so there the image needs driver 570" in repo.lock("gpus: h100\npip: ctranslate2").said
    )
    assert "PTX" not in repo.lock("gpus: a100\npip: ctranslate2").said


def test_a_proxys_page_is_not_taken_for_the_makers_wheel(repo, makers):
    write_wheel(makers(), "flash-attn", FLASH, tag="cp312-cp312-linux_x86_64").write_text("<h1>Blocked</h1>")
    assert repo.lock(f"{ON_TORCH}pip: flash-attn").pins["flash-attn"] == "2.8.3"


def test_the_makers_wheel_gives_way_when_a_gpu_is_added_that_it_has_no_code_for(repo, makers):
    page, setup = makers(), f'URL = "{repo.address}/releases/download/{{tag_name}}"'
    list_file(write_sdist(repo.index / "causal-conv1d", "causal_conv1d", "2.8.3", {"setup.py": setup}), DAY)
    write_wheel(page, "causal-conv1d", FLASH, tag="cp312-cp312-linux_x86_64")
    assert repo.lock(f"{ON_TORCH}pip: causal-conv1d").lock.prebuilt
    lock = repo.lock(f"{ON_TORCH.replace('a100', '[a100, t4]')}pip: causal-conv1d").lock
    assert (lock.prebuilt, list(lock.builders)) == ((), ["causal-conv1d"])


def test_an_archive_at_a_url_is_read_without_running_it(repo, makers):
    makers()
    setup = "import torch, setuptools\nsetuptools.setup(name='sam-2', version='1.0', install_requires=['numpy'])"
    archive = write_sdist(repo.index.parent, "sam_2", "1.0", {"setup.py": setup}, "1.1")
    archive.rename(archive.with_name("main.tar.gz"))
    assert repo.lock(f"{ON_TORCH}pip: sam-2 @ {repo.address}/main.tar.gz").pins["sam-2"] == "1.0"


def test_the_framework_goes_back_to_the_cudnn_of_a_pinned_addon(repo):
    repo.offer("nvidia-cublas-cu12", "12.1.3.1", DAY)
    repo.offer("torch", "2.3.1", "2024-06-05")
    repo.offer("ctranslate2", "4.4.0", "2024-09-09")
    repo.offer("transcriber", "1", "2024-09-10", "torch>=2", "ctranslate2<4.5")
    result = repo.lock("gpus: a100\npip: transcriber")
    assert (result.lock.stack.version, "needs cuDNN 8" in result.said) == ("2.3.1", True)


@pytest.mark.usefixtures("nvidia")
def test_with_no_framework_an_unlisted_release_still_gets_its_python_and_the_cuda_in_its_name(repo):
    repo.offer("faiss-gpu-cu12", "1.8", DAY, tag="cp310-cp310-manylinux_2_17_x86_64")
    stack = repo.lock("gpus: a100\npip: faiss-gpu-cu12").lock.stack
    assert (stack.python, stack.cuda) == ("3.10", "12.9")


def test_no_framework_is_refused_where_a_package_needs_one(repo):
    repo.offer("trainer", "1", DAY, "torch")
    assert "need torch" in repo.lock("gpus: a100\nframework: none\npip: trainer", status=1).error["message"]


def test_a_fleets_entry_with_no_framework_gets_its_addons_cuda(repo):
    Path("fleet.yaml").write_text("frameworks: [{framework: none, pip: faiss-gpu}]\ngpus: [a100]")
    assert [image["stack"]["cuda"] for image in repo.gpuenv("plan", "fleet.yaml").images] == ["12.9"]
