"""make bench and the step executables, on the emulator."""

import re

import pytest

from tools.manifest import steps, usual_fields


def row(output, name):
    return next(line for line in output.splitlines() if line.startswith(name)).split()


def test_bench_verifies_every_step_and_marks_its_speeds_as_predicted(make):
    result = make("bench", "SHAPE=64X128x64")
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("Running on the CPU emulator.\n")
    for step in steps("gemm"):
        cells = row(result.stdout, step.name)
        if step.needs == "10.0a":
            assert " ".join(cells[1:]).startswith("skipped: needs compute capability 10.0")
        else:
            assert cells[1] == "ok" and re.fullmatch(r"~[\d.]+", cells[9])
    assert "~GFLOPS" in result.stdout and not re.search(r"(?<!~)GFLOPS", result.stdout)
    assert all(len(line) <= 100 and line.isprintable() for line in result.stdout.splitlines())
    assert row(result.stdout, "03_shared_tiling")[8] == "none"
    assert row(result.stdout, "04_padding")[8] == "4-way"
    assert row(result.stdout, "05_register_blocking")[8] == "2-way"
    assert "This is no measurement" in " ".join(result.stdout.split())


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        (["--shape", "9x7x5", "--alpha", "-2", "--beta", ".5", "--dtype", "FP32"], 0, ""),
        (["--shape", "9x7"], 2, "bad shape"),
        (["--shape", "4096"], 0, ""),
        (["--shape", "4096", "--limit", "1e6"], 2, "raise it with LIMIT="),
        (["--shape", "2000000", "--limit", "1e30"], 2, "GiB of memory"),
        (["--dtype", "bf16"], 2, "has no BF16"),
        (["--json", "speeds.json"], 2, "measures no speed"),
        (["--fast"], 2, "unknown flag"),
    ],
)
def test_an_executable_exits_as_documented(run, build, flags, code, cause):
    result = run(build / "bin/03_shared_tiling", "--backend", "cpu", *flags)
    assert result.returncode == code
    assert cause in result.stderr and result.stderr.count("\n") == bool(code)


def test_a_hidden_gpu_means_the_emulator_unless_the_gpu_was_asked_for(run, build):
    program = [build / "bin/01_naive", "--shape", "8"]
    fallback = run(*program, CUDA_VISIBLE_DEVICES="")
    if "no driver for it" in fallback.stderr:
        pytest.skip("this machine has a GPU without a driver")
    assert fallback.returncode == 0 and fallback.stdout.startswith("Running on the CPU emulator: ")
    forced = run(*program, "--backend", "gpu", CUDA_VISIBLE_DEVICES="")
    assert forced.returncode == 1 and "the GPU was asked for" in forced.stderr


@pytest.mark.parametrize(
    "text", ["$(shell touch {})", "`touch {}`", "8'; touch {}; '", "$(touch {})"]
)
def test_typed_text_stays_text(make, tmp_path, text):
    marker = tmp_path / "ran"
    text = text.format(marker)
    for words in (["bench", f"SHAPE={text}"], ["try", f"FILE={text}"], ["tune", f"STEP={text}"]):
        result = make(*words)
        assert result.returncode != 0 and f"touch {marker}" in result.stderr
    assert not marker.exists()


def test_an_operation_is_one_of_the_folders(make):
    assert "'gemv': choose attention, column_sums, fp8, gemm" in make("bench", "OP=gemv").stderr
    assert "02_coalescing" in make("bench", "OP= GEMM", "STEP=02", "SHAPE=8", status=0).stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("STEPS=28 SCALES=blocks", "'--scales=blocks' for the operation int4_linear"),
        ("STEPS=27 MASK=causal", "'--mask=causal' for the operation fp8"),
        ("STEPS=03 SCALES=blocks", "'--scales=blocks' for the operation gemm"),
        ("STEPS=27,28", "'28' for the operation fp8: a run has the steps of one"),
    ],
)
def test_options_of_two_operations_name_the_one_that_was_chosen(make, options, cause):
    assert cause in make("bench", *options.split(), status=2).stderr


@pytest.mark.parametrize(
    ("flags", "operation"),
    [
        ("--shape=8 --beta=1 --suite=llama3 --dtype=half", "gemm"),
        ("--batch=2", "matmul"),
        ("--batch=2 --heads=2", "attention"),
        ("--steps=22,transposes", "matmul"),
        ("--steps=22 --layout=nt", "matmul"),
        ("--steps=steps/28_int4.cu", "int4_linear"),
        ("--suite=Attention", "matmul"),
        ("--suite=large", "fp8"),
        ("--layout=nt --groups=8", "grouped"),
        ("--layout=nt --suite=experts", "grouped"),
        ("--suite=llama3 --dtype=torch.float8_e4m3fn", "fp8"),
        ("--op=FP8 --layout=nt", "fp8"),
    ],
)
def test_the_flags_choose_the_operation(run, build, flags, operation):
    done = run(build / "bin/resolve", "operation", "", *flags.split(), status=0)
    assert done.stdout == f"{operation}\n"


@pytest.mark.parametrize(
    ("names", "ours"),
    [
        ("float float32 F32 torch.float32", "fp32"),
        ("half float16 __half", "fp16"),
        ("bfloat16 __nv_bfloat16", "bf16"),
        ("e4m3 __nv_fp8_e4m3", "fp8"),
    ],
)
def test_a_type_may_have_any_of_its_usual_names(run, build, names, ours):
    for name in names.split():
        assert run(build / "bin/resolve", "type", name).stdout == f"{ours}\n"
    assert "unknown type" in run(build / "bin/resolve", "type", "double", status=2).stderr


def test_a_recorded_profile_is_found_by_another_name_of_its_type(make):
    assert "09_tensor_cores, FP16" in make("profile", "STEP=09", "DTYPE=half", status=0).stdout


def test_help_shows_each_option_of_an_operation_once(make):
    shown = re.findall(r"\b([A-Z_]+)=", make("help", status=0).stdout)
    for name in usual_fields(exact=True) | usual_fields(exact=False):
        assert shown.count(name.upper()) == 1


@pytest.mark.parametrize("step", ["23_transposes", "27_fp8", "28_int4", "29_attention"])
def test_a_later_step_shows_its_predicted_speed_on_the_emulator(make, step):
    result = make("bench", f"STEP={step}", "SHAPE=8x8x128", status=0)
    assert float(row(result.stdout, step)[-2].removeprefix("~")) > 0


def test_a_shape_that_may_have_thousands_is_not_run_without_a_word(make):
    assert "read as a list" in make("bench", "STEP=02", "SHAPE=16,128", status=0).stderr


def test_a_misspelt_option_is_refused(make):
    assert "unknown option SHAPES" in make("bench", "SHAPES=64").stderr
    assert "needs FILE" in make("try").stderr
