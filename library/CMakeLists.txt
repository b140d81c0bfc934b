# The library, gemm_steps::tuned: one line for each operation. cmake/Steps.cmake explains the words.
add_tuned(matmul      TYPES fp32 fp16 bf16 NEEDS 7.5  CALLS 10 21 25 31 FIELDS layout batch batching epilogue output)
add_tuned(fp8         TYPES fp8            NEEDS 9.0a)
add_tuned(int4_linear TYPES fp16 bf16      NEEDS 8.0  CALLS 28)
add_tuned(attention   TYPES fp16 bf16      NEEDS 8.0  CALLS 29 30 FIELDS lengths from_end)
add_tuned(grouped     TYPES fp16 bf16      NEEDS 8.0  CALLS 32)
