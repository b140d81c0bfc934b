.PHONY: lab plot

## make lab NAME=ceilings|latency|occupancy|banks|tile_order|power|library|experts|planner|requests|card
##     One experiment on the hardware, as tables and a plot. Without a GPU, the recorded result.
##     `card` prints a file that describes your GPU to the model.
lab:
	$(call require,NAME,latency)
	tools/scripts/lab.sh $(call arg,NAME)

## make plot [JSON=file]
##     Draw the progression, the roofline and the suites, from your results or the recorded ones.
plot:
	$(python) --packages -m tools.plot --build=$(build_dir) $(if $(call option,JSON),-- $(call arg,JSON))
