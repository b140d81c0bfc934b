.PHONY: tune

## make tune STEP=08 or FILE=mine.cu [SHAPE=MxNxK] [DTYPE=fp16] [VALUES="kBlockK=8,16 kStages=3,4"]
##           [CASES=shape] [OP=gemm] [FORMULA="max(x, 0)"]
##           [LAYOUT=nt] [BATCH=64] [BATCHING=heads] [EPILOGUE=bias+gelu] [OUTPUT=fp32]
##           [SCALES=blocks] [HEADS=32] [GROUP=4] [MASK=causal] [ORDER=interleaved] [SCALE=1]
##     Find the best tile constants for your GPU, or the best of the given values. Edits no file.
tune:
	$(one_kernel)
	$(python) -m tools.tune $(call flag,STEP,--step) $(call flag,FILE,--file) \
	  $(call flag,VALUES,--values) $(call flag,SHAPE,--shape) $(call flag,DTYPE,--dtype) \
	  $(call flag,CASES,--cases) $(call flag,OP,--op) $(layer_flags) $(formula_flag)
