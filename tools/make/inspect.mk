.PHONY: explain profile

# Stops unless just one of STEP and FILE was given.
one_kernel = $(if $(call option,FILE),,$(call require,STEP,03 (or FILE=mine.cu))) \
  $(if $(and $(call option,STEP),$(call option,FILE)),$(error give STEP or FILE, not both))
# STEP and FILE as two words for the shell. One of them is empty.
subject = $(one_kernel) $(call arg,STEP) $(call arg,FILE)

## make explain STEP=03 or FILE=mine.cu [SHAPE=MxNxK] [DTYPE=fp16] [ALPHA=1] [BETA=0] [PEAK=TFLOPS]
##              [LIMIT=3e9] [FORMULA="max(x, 0)"]
##              [LAYOUT=nt] [BATCH=64] [BATCHING=heads] [EPILOGUE=bias+gelu] [OUTPUT=fp32]
##              [SCALES=blocks] [HEADS=32] [GROUP=4] [MASK=causal] [ORDER=interleaved] [SCALE=1]
##     Say what bounds a kernel, with no profiler. Without a GPU, list its resources and accesses.
explain:
	tools/scripts/explain.sh $(subject) $(problem_flags) $(formula_flag) $(call flag,PEAK,--peak)

## make profile STEP=03, STEP=cublas or FILE=mine.cu [SHAPE=MxNxK] [DTYPE=fp16] [ALPHA=1] [BETA=0]
##              [FORMULA="max(x, 0)"]
##              [LAYOUT=nt] [BATCH=64] [BATCHING=heads] [EPILOGUE=bias+gelu] [OUTPUT=fp32]
##              [SCALES=blocks] [HEADS=32] [GROUP=4] [MASK=causal] [ORDER=interleaved] [SCALE=1]
##     Say what bounds a kernel, with Nsight Compute. Without a GPU, show the recorded profile.
profile:
	tools/scripts/profile.sh $(subject) $(call flag,SHAPE,--shape) $(call flag,DTYPE,--dtype) \
	  $(call flag,ALPHA,--alpha) $(call flag,BETA,--beta) $(layer_flags) $(formula_flag)
