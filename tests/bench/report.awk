# Converts "implementation, case, value, unit" lines to a table of medians and ratio ranges.
function compute_median(implementation, name,    i, j, n, sorted, value) {
	n = count[implementation, name]
	for (i = 1; i <= n; i++) {
		value = values[implementation, name, i]
		for (j = i; j > 1 && sorted[j - 1] > value; j--)
			sorted[j] = sorted[j - 1]
		sorted[j] = value
	}
	return (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2
}

function format_number(value) {
	return sprintf(value >= 100 ? "%.0f" : value >= 10 ? "%.1f" : "%.2f", value)
}

BEGIN { FS = "\t" }

{
	if (!($2 in unit))
		order[++cases] = $2
	unit[$2] = $4
	values[$1, $2, ++count[$1, $2]] = $3 + 0
}

END {
	print "| Case | Unit | Peer | Ours | Gain | Range |"
	print "|---|---|--:|--:|--:|--:|"
	for (c = 1; c <= cases; c++) {
		name = order[c]
		if (!count["peer", name] || !count["ours", name]) {
			printf "| %s | %s | %s | %s | | |\n", name, unit[name],
			       count["peer", name] ? format_number(compute_median("peer", name)) : "",
			       count["ours", name] ? format_number(compute_median("ours", name)) : ""
			continue
		}
		for (r = 1; r <= count["ours", name]; r++) {
			ratio = values["peer", name, r] / values["ours", name, r]
			if (r == 1 || ratio < low)
				low = ratio
			if (r == 1 || ratio > high)
				high = ratio
		}
		peer = compute_median("peer", name)
		ours = compute_median("ours", name)
		printf "| %s | %s | %s | %s | %sx | %s to %s |\n", name, unit[name], format_number(peer),
		       format_number(ours), format_number(peer / ours), format_number(low), format_number(high)
	}
}
