from gpuenv.resolver import diagnose


def test_a_missing_system_library_is_not_fixed_by_a_pin():
    [finding] = diagnose("ImportError: libGL.so.1: cannot open shared object file: No such file").findings
    assert "`apt`" in finding.remedy


def test_an_old_cublas_identifies_the_cuda():
    answer = diagnose("GeForce RTX 3090\nsuccessfully opened CUDA library libcublas.so.10.0 locally")
    assert (answer.picked_up["cuda"], answer.verdict) == ("10.0", "broken")
    assert "cuda" not in diagnose("Successfully opened dynamic library libcublas.so.10").picked_up
