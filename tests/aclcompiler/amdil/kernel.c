#include "kernel.h"

const char *format_kernel(const char *args, const char *body)
{
	static struct buffer text;

	buffer_erase(&text, 0, text.size);
	buffer_addf(&text,
		    "mdef(7)_out(1)_in(1)\nmov out0, in0\nmend\n"
		    "il_cs_2_0\n"
		    "dcl_cb cb0[15]\ndcl_literal l0, 0, 1, 2, 4\n"
		    "call 1 ; k\nendmain\n"
		    "func 1\n"
		    "dcl_max_thread_per_group 256\n"
		    "dcl_typeless_uav_id(9)_stride(4)_length(4)_access(read_write)\n"
		    "imad r0.xyz_, vThreadGrpId0.xyz, cb0[1].xyz, vTidInGrp0.xyz\n"
		    "iadd r0.xyz_, r0, cb0[6]\n"
		    "udiv r999, r0, cb0[10] ; unused, and of unknown meaning\n"
		    "ishl r0.w, r0.x, l0.w\niadd r0.w, r0.w, cb1[0].x\n"
		    "call 2\nret\nendfunc\n"
		    ";ARGSTART:__OpenCL_k_kernel\n;uniqueid:1\n%s;ARGEND:__OpenCL_k_kernel\n"
		    "func 2\n%sret\nendfunc\n"
		    "end\n",
		    args, body);
	assert_false(text.failed);
	return text.data;
}

aclBinary *create_amdil_binary(const char *chip, const char *text)
{
	aclTargetInfo host = launch_get_host_target();
	aclBinary *binary =
		chip ? create_binary("hsail64", chip) : create_binary("x86-64", aclGetChip(&host));

	assert_ok(aclSetType(cl, binary, "k", ACL_TYPE_AMDIL_TEXT, text, strlen(text)));
	return binary;
}

void run_amdil(const char *text, struct range range, void *const *args)
{
	aclBinary *gpu = create_amdil_binary("gfx900", text),
		  *cpu = create_amdil_binary(nullptr, text);

	compile_binary(gpu, "", ACL_TYPE_AMDIL_TEXT, ACL_TYPE_ISA);
	assert_ok(aclConvertType(cl, cpu, "k", ACL_TYPE_AMDIL_TEXT));
	compile_binary(cpu, "", ACL_TYPE_AMDIL_BINARY, ACL_TYPE_ISA);
	run_binary(cpu, range, args);
	aclBinaryFini(cpu);
	aclBinaryFini(gpu);
}
