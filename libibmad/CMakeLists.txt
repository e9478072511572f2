understudy_library(ibmad 5
	legacy/default_port.c
	batch/batch.c batch/scheduler.c
	resolve/lookup.c resolve/parse.c
	class/baseboard.c class/congestion.c class/performance.c class/sa.c class/smp.c
	class/vendor.c
	rpc/call.c rpc/demux.c rpc/demux_group.c rpc/diagnose.c rpc/port.c rpc/register.c
	rpc/server.c rpc/settings.c rpc/smi_gsi.c rpc/transaction.c
	packet/address.c packet/encode.c packet/trid.c
	dump/attribute.c dump/bytes.c dump/enum.c dump/field.c dump/number.c
	field/codec.c
	log/log.c)
target_link_libraries(ibmad PRIVATE PkgConfig::IBUMAD)
# Most calls take a few nanoseconds, so a PLT jump or a second cache line has a measurable cost.
target_compile_options(ibmad PRIVATE -fno-plt -falign-functions=64)
understudy_register_link_name(ibmad)
