/* Options of AMD's compiler that its runtime passes on, and that have no effect here. */
#include "protocol/options.h"

/* Each may follow "-f" or "-fno-". */
static const char switches[] =
	"aa-for-barrier alias c99-inline debug-call debug-linker def-res-id disable-avx "
	"enable-dump fma-enable force-jit force-llvm inline lib-no-inline macro-call mad-enable "
	"multi-level-call only-bin-source per-pointer-uav sc-bias-schedule-to-minimize-insts "
	"sc-bias-schedule-to-minimize-regs sc-disable-loop-unroll sc-disable-merge-memory "
	"sc-keep-calls sc-live-sched sc-min-reg-schedule sc-post-ra-sched sc-schedule-no-reorder "
	"sc-selective-inline sc-use-buffer-for-hsa-global sc-use-mubuf stack-uav use-jit "
	"user-no-inline";

/* These have no value, or an optional one. */
static const char flags[] =
	"--help -code-object-version -fe-gen-spirv -fuse-native -h -kernel-cache "
	"-kernel-cache-enforce-miss -kernel-cache-wipe -mno-small-global-objects "
	"-msmall-global-objects -print-compile-phases -round-trip-spirv -save-temps "
	"-save-temps-all -sc-dev-format -time -unroll-allow-partial -use-debugil -verify-hwspir "
	"-verify-lwspir "
	/* These select replacements for the stages of the compiler. */
	"----load-be-dll ----load-cg-dll ----load-cl-dll ----load-fe-dll ----load-link-dll "
	"----load-opt-dll ----load-sc-dll --sc -be -cg -cl -fe -use-link -use-opt";

/* These are followed by "=VALUE". */
static const char parameters[] =
	"--ap-threshold --inline-cost-threshold --inline-kernel-size-threshold "
	"--inline-size-threshold --sc-opt-level --sc-si-opt-reg-alloc-strategy --simplifylibcall "
	"--sr-threshold --waves-opt-kernel-threshold -SRAE-threshold -aa -apt -bfo -buildlog "
	"-dump-flags -dump-prefix -ebb -fdiv2fmul -ilcth -ilkth -ilsth "
	"-just-kernel -kernel -licm -limit-scalar-registers -limit-vector-registers -liveness "
	"-lower-atomics -lower-pipe-builtins -mem2reg -memcombine-max-vec-gen -prt-opt-liveness "
	"-scopt -scras -set-lds -set-scalar-registers -set-vector-registers -slc -srt "
	"-stack-alignment -unroll-count -unroll-threshold -wgs -wokth";

bool options_has_no_effect(struct span argument)
{
	struct span value = argument, name = span_split(&value, '=');

	if (span_is_listed(name, flags) || (value.size && span_is_listed(name, parameters)))
		return true;
	return (span_strip(&argument, "-fno-", "") || span_strip(&argument, "-f", "")) &&
	       span_is_listed(argument, switches);
}
