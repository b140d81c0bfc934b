.PHONY: bench try

# The options that describe a problem, and those that describe a measurement.
layer_flags = $(call flag,LAYOUT,--layout) $(call flag,BATCH,--batch) \
  $(call flag,BATCHING,--batching) $(call flag,EPILOGUE,--epilogue) $(call flag,OUTPUT,--output) \
  $(call flag,SCALES,--scales) $(call flag,HEADS,--heads) $(call flag,GROUP,--group) \
  $(call flag,MASK,--mask) $(call flag,ORDER,--order) $(call flag,SCALE,--scale)
problem_flags = $(call flag,SHAPE,--shape) $(call flag,DTYPE,--dtype) $(call flag,ALPHA,--alpha) \
  $(call flag,BETA,--beta) $(call flag,BACKEND,--backend) $(call flag,LIMIT,--limit) $(layer_flags)
formula_flag = $(call flag,FORMULA,--formula)
bench_flags = $(problem_flags) $(call flag,STEPS,--steps) $(call flag,STEP,--steps) \
  $(call flag,SUITE,--suite) $(call flag,MODE,--mode) $(call flag,REPEATS,--repeats) \
  $(call flag,PEAK,--peak) $(call flag,JSON,--json)

## make bench [SHAPE=MxNxK] [STEPS=03,04] [DTYPE=fp16] [SUITE=llama3] [ALPHA=1] [BETA=0]
##            [LAYOUT=nt] [BATCH=64] [BATCHING=heads] [EPILOGUE=bias+gelu] [OUTPUT=fp32]
##            [SCALES=blocks] [HEADS=32] [GROUP=4] [MASK=causal] [ORDER=interleaved] [SCALE=1]
##            [MODE=sustained] [REPEATS=15] [PEAK=TFLOPS] [JSON=file] [LIMIT=3e9] [STEP=03] [OP=gemm]
##     Check every step and time it beside cuBLAS. Without a GPU, check and count on the emulator.
bench:
	GEMM_OP=$(call arg,OP) tools/scripts/bench.sh $(bench_flags)

## make try FILE=mine.cu [CASES=shape] [GOAL=07] [FORMULA="max(x, 0)"] [the options of make bench]
##     Say which kinds of case your own kernel passes, and then show its row among the steps'.
##     With GOAL, also say whether it shows that step's idea.
try:
	$(call require,FILE,mine.cu)
	GEMM_OP=$(call arg,OP) tools/scripts/with_file.sh $(call arg,FILE) \
	  'try_$(if $(call option,GOAL),goal_){backend}' \
	  $(bench_flags) $(formula_flag) $(call flag,CASES,--cases) $(call flag,GOAL,--goal)
