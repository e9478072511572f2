# Draws the gains in the tables of docs/performance.md as SVG: a row for each "###" heading, a dot for
# each case, on a logarithmic axis.
function scale_gain(gain) {
	return LEFT + WIDTH * log(gain / LOW) / log(HIGH / LOW)
}

function print_label(x, y, anchor, text) {
	printf "<text x='%d' y='%d' text-anchor='%s'>%s</text>\n", x, y, anchor, text
}

BEGIN {
	FS = " *\\| *"
	LEFT = 270; WIDTH = 560; TOP = 34; ROW = 30; LOW = 0.35; HIGH = 1200
}

/^### / { heading = substr($0, 5) }

$6 ~ /^[0-9.]+x$/ && $2 !~ /^Peak memory/ {
	if (heading != headings[rows])
		headings[++rows] = heading
	gains[rows, ++counts[rows]] = $6 + 0
}

END {
	bottom = TOP + rows * ROW
	printf "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' ", LEFT + WIDTH + 30, bottom + 28
	print "font-family='sans-serif' font-size='13'>"
	print "<rect width='100%' height='100%' fill='white'/>"
	print_label(LEFT + WIDTH / 2, 20, "middle", "Gain over the peer, one dot for each case")
	ticks = split("0.5 1 2 5 10 100 1000", tick, " ")
	for (t = 1; t <= ticks; t++) {
		printf "<path d='M%d %dV%d' stroke='%s'/>\n", scale_gain(tick[t]), TOP, bottom, tick[t] == 1 ? "#333" : "#ddd"
		print_label(scale_gain(tick[t]), bottom + 18, "middle", tick[t] "x")
	}
	for (r = 1; r <= rows; r++) {
		y = TOP + (r - 0.5) * ROW
		print_label(LEFT - 12, y + 4, "end", headings[r])
		for (c = 1; c <= counts[r]; c++)
			printf "<circle cx='%.1f' cy='%d' r='4.5' fill='#1f6fb2' fill-opacity='.55'/>\n",
			       scale_gain(gains[r, c] > HIGH ? HIGH : gains[r, c] < LOW ? LOW : gains[r, c]), y + (c % 3 - 1) * 5
	}
	print "</svg>"
}
