/* Looks up a chip. */
#include <acl/acl.h>
#include <stdio.h>

int main(void)
{
	acl_error err;
	aclTargetInfo target = aclGetTargetInfo("hsail64", "gfx900", &err);

	return err != ACL_SUCCESS || puts(aclGetChip(&target)) < 0;
}
