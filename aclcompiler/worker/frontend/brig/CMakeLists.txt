target_sources(amdocl-worker PRIVATE addresses.c control.c convert.c floats.c images.c instruction.c
	integer.c kernel.c lanes.c memory.c module.c operands.c reader.c residual.c rounding.c
	signature.c symbols.c variables.c work_item.c)
