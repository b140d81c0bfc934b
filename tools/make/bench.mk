.PHONY: bench try

# The options that describe a problem, and those that describe a measurement.
problem_flags = $(call flag,SHAPE,--shape) $(call flag,DTYPE,--dtype) $(operation_flags)
bench_flags = $(problem_flags) $(call flag,STEPS,--steps) $(call flag,STEP,--steps) \
  $(call flag,LIMIT,--limit) $(call flag,BACKEND,--backend) \
  $(call flag,SUITE,--suite) $(call flag,SEED,--seed) $(call flag,MODE,--mode) \
  $(call flag,REPEATS,--repeats) $(call flag,PEAK,--peak) $(call flag,JSON,--json)

## make bench [SHAPE=MxNxK] [STEPS=03,04] [DTYPE=fp16] [SUITE=llama3] [an operation's options]
##            [MODE=sustained] [REPEATS=15] [PEAK=TFLOPS] [JSON=file] [LIMIT=3e9] [STEP=03] [OP=gemm]
##            [SEED=5]
##     Check every step and time it beside cuBLAS. Without a GPU, check it and predict its speed.
##     Here and below, the step `tuned` is the library. SEED draws other shapes for SUITE=wide.
bench:
	GEMM_OP=$(call arg,OP) tools/scripts/bench.sh $(bench_flags)

## make try FILE=mine.cu [CASES=shape] [GOAL=07] [STRICT=1] [the options of make bench]
##     Say which kinds of case your own kernel passes, and then show its row among the steps'.
##     With GOAL, also say whether it shows that step's idea. STRICT makes a warning a fault.
##     GOAL=drill says whether a drill has been mended.
try:
	$(call require,FILE,mine.cu)
	GEMM_OP=$(call arg,OP) GEMM_STRICT=$(call arg,STRICT) tools/scripts/try.sh $(call arg,FILE) \
	  $(bench_flags) $(call flag,CASES,--cases) $(call flag,GOAL,--goal)
