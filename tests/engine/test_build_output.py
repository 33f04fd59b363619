from gpuenv.engine.errors import failed_step_output


def test_only_the_failed_one_of_parallel_steps_is_shown():
    lines = [
        "#16 1.9 ImportError: cv2",
        "#16 ERROR: executor failed running [/bin/sh -c x]",
        "#1 done",
        "#160 3.7 Built",
    ]
    assert failed_step_output(lines) == ("#16 1.9 ImportError: cv2",)


def test_output_with_no_step_numbers_is_kept():
    assert failed_step_output(["STEP 4/9: RUN --mount=x", "ImportError: cv2"]) == ("ImportError: cv2",)
