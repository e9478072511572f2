# shellcheck shell=bash
# Common setup for the tests of an installed tree. Their first argument is its prefix.
# shellcheck source=../support/script.bash
. "$(dirname "${BASH_SOURCE[0]}")/../support/script.bash"
script_directory=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")")
prefix=$(readlink -f "$1")
shift
libdir=$(find "$prefix"/lib{,64} -maxdepth 2 -type d -name understudy -print -quit)
[[ $libdir ]] || fail "nothing is installed under $prefix"
PATH=$prefix/bin:$script_directory/../harness:$PATH:/usr/sbin
cd "$temp_directory" || exit
