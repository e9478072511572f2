# Prints .long directives: several instructions for each opcode number of each gfx6/gfx7 encoding.

# A Park-Miller generator, since rand() differs between implementations of awk.
function get_random(limit) {
	seed = seed * 16807 % 2147483647
	return seed % limit
}

# Returns the word that the 32 characters of `pattern` describe, most significant bit first:
# "o" is a bit of `opcode`, and "." is set with a probability of `density` in 8.
function build_word(pattern, opcode, density,    bit, character, word) {
	for (bit = 0; bit < 32; bit++) {
		character = substr(pattern, 32 - bit, 1)
		if (character == "o") {
			word += opcode % 2 * 2 ^ bit
			opcode = int(opcode / 2)
		} else if (character == "1" || (character == "." && get_random(8) < density)) {
			word += 2 ^ bit
		}
	}
	return word
}

function print_encoding(first_pattern, second_pattern,    copy, opcode_count, opcode, density) {
	copy = first_pattern
	opcode_count = 2 ^ gsub(/o/, "", copy)
	for (opcode = 0; opcode < opcode_count; opcode++)
		for (density = 0; density <= 4; density += 0.5)
			printf ".long %.0f, %.0f\n", build_word(first_pattern, opcode, density),
				build_word(second_pattern, 0, density)
}

BEGIN {
	seed = 1
	any = "................................"
	# After a 32-bit instruction: either its literal or an s_nop.
	nop = "1011111110000000................"
	print_encoding("10ooooooo.......................", nop) # SOP2
	print_encoding("1011ooooo.......................", nop) # SOPK
	print_encoding("101111101.......oooooooo........", nop) # SOP1
	print_encoding("101111110ooooooo................", nop) # SOPC
	print_encoding("101111111ooooooo................", nop) # SOPP
	print_encoding("11000ooooo......................", nop) # SMRD
	print_encoding("0oooooo.........................", nop) # VOP2
	print_encoding("0oooooo................1........", nop) # VOP2 with a VGPR
	print_encoding("0111111........oooooooo.........", nop) # VOP1
	print_encoding("0111111........oooooooo1........", nop) # VOP1 with a VGPR
	print_encoding("0111110oooooooo.................", nop) # VOPC
	print_encoding("110010........oo................", nop) # VINTRP
	print_encoding("110100ooooooooo.................", any) # VOP3
	print_encoding("110100ooooooooo.........1.......", ".....1........1........1........")
	print_encoding("110110oooooooo..................", any) # DS
	print_encoding("110110oooooooo1.................", any) # DS with GDS
	print_encoding("110111.ooooooo..................", any) # FLAT
	print_encoding("111000.ooooooo..................", any) # MUBUF
	print_encoding("111010.......ooo................", any) # MTBUF
	print_encoding("111100.ooooooo.........1........", any) # MIMG
	print_encoding("111100.ooooooo........11........", any) # MIMG with two channels
	print_encoding("111110................oooooo....", any) # EXP, by target
}
