"""Loads HSA code objects and launches their kernels in tinygrad's AMD GPU emulator.

The layouts are those of LLVM's "User Guide for AMDGPU Backend" and of HSA's dispatch packet.
Device addresses are addresses in this process.
"""

import ctypes
import importlib
import io
import math
import mmap
import os
import struct
import sys
from dataclasses import dataclass

import msgpack
from elftools.elf.elffile import ELFFile

# Later commits of tinygrad cannot set user SGPRs.
TINYGRAD_COMMIT = "ad48cf4"
ARCHITECTURES = {"gfx1100": "rdna3", "gfx90a": "cdna", "gfx942": "cdna"}

NT_AMDGPU_METADATA = 32
R_AMDGPU_ABS64 = 3
R_AMDGPU_RELATIVE64 = 13
MAX_INSTRUCTION_SIZE = 16
S_NOP = struct.pack("<I", 0xBF800000)
# The emulator has no caches, and lacks the instructions that maintain them. These are the first
# words of their 8-byte MUBUF encodings, without the modifier bits.
MUBUF_OPCODE_MASK = 0xFFFC0000
CACHE_MAINTENANCE = {
    "rdna3": (0xE0AC0000, 0xE0B00000),  # buffer_gl0_inv, buffer_gl1_inv
    "cdna": (0xE0A00000, 0xE0A40000, 0xE0FC0000),  # buffer_wbl2, buffer_inv, buffer_wbinvl1_vol
}

INV_2PI_OPERAND = 248
LDS_GRANULE = 512
RSRC1_DENORM_MODE_32 = 3 << 16
RSRC2_LDS_SIZE_SHIFT = 15
DEFAULT_GROUP_SIZE = 256
DYNAMIC_STACK_SIZE = 16384


class DeviceMemory:
    """Page-aligned memory, which stays allocated as long as this object."""

    def __init__(self, size, fd=-1):
        self.data = mmap.mmap(fd, max(size, 1))
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.data))

    @classmethod
    def copy_bytes(cls, contents):
        # Scalar loads may read up to 64 bytes past the last argument.
        memory = cls(len(contents) + 64)
        memory.data[: len(contents)] = contents
        return memory


@dataclass
class NDRange:
    """Sizes in work-items. Each tuple has three elements; unused dimensions have size 1."""

    dimensions: int
    global_size: tuple
    local_size: tuple
    offset: tuple = (0, 0, 0)

    def get_group_counts(self):
        sizes = zip(self.global_size, self.local_size, strict=True)
        return [math.ceil(size / local_size) for size, local_size in sizes]


@dataclass
class EntryPoint:
    """What a kernel descriptor or an amd_kernel_code_t says about starting a kernel."""

    address: int
    group_segment_size: int
    private_segment_size: int
    rsrc1: int
    rsrc2: int
    code_properties: int  # the ENABLE_SGPR_* bits


class CodeObject:
    """A code object that is loaded and relocated. `kernels` maps names to their metadata."""

    def __init__(self, contents):
        elf = ELFFile(io.BytesIO(contents))
        segments = [segment for segment in elf.iter_segments() if segment["p_type"] == "PT_LOAD"]
        self.memory = DeviceMemory(max(each["p_vaddr"] + each["p_memsz"] for each in segments) + 64)
        for segment in segments:
            start = segment["p_vaddr"]
            self.memory.data[start : start + segment["p_filesz"]] = segment.data()
        self.symbols = {
            symbol.name: symbol for symbol in elf.get_section_by_name(".symtab").iter_symbols()
        }
        self.kernels = {kernel[".name"]: kernel for kernel in read_metadata(elf)["amdhsa.kernels"]}
        if relocations := elf.get_section_by_name(".rela.dyn"):
            self._apply_relocations(relocations, elf.get_section_by_name(".dynsym"))

    def _apply_relocations(self, relocations, symbols):
        for relocation in relocations.iter_relocations():
            if relocation["r_info_type"] not in (R_AMDGPU_ABS64, R_AMDGPU_RELATIVE64):
                raise ValueError(f"unsupported relocation type {relocation['r_info_type']}")
            value = symbols.get_symbol(relocation["r_info_sym"])["st_value"]
            value += self.memory.address + relocation["r_addend"]
            struct.pack_into("<Q", self.memory.data, relocation["r_offset"], value)

    def get_entry_point(self, name):
        """Reads the descriptor of the kernel `name`."""
        kernel = self.kernels[name]
        offset = self.symbols[kernel[".symbol"]]["st_value"]
        group_size, private_size, entry_offset, rsrc1, rsrc2, properties = struct.unpack_from(
            "<II8xq24xIIH", self.memory.data, offset
        )
        if kernel.get(".uses_dynamic_stack"):
            private_size += DYNAMIC_STACK_SIZE
        address = self.memory.address + offset + entry_offset
        return EntryPoint(address, group_size, private_size, rsrc1, rsrc2, properties)

    def read_code_header(self, symbol):
        """Returns the entry point and the kernarg size in the amd_kernel_code_t `symbol`."""
        offset = self.symbols[symbol]["st_value"]
        entry_offset, rsrc1, rsrc2, properties, private_size, group_size, kernarg_size = (
            struct.unpack_from("<16xq24x5I4xQ", self.memory.data, offset)
        )
        address = self.memory.address + offset + entry_offset
        return EntryPoint(address, group_size, private_size, rsrc1, rsrc2, properties), kernarg_size


def read_metadata(elf):
    for note in elf.get_section_by_name(".note").iter_notes():
        if note["n_name"] == "AMDGPU" and note["n_type"] == NT_AMDGPU_METADATA:
            return msgpack.unpackb(note["n_descdata"])
    raise ValueError("the code object has no NT_AMDGPU_METADATA note")


def choose_local_size(kernel, global_size):
    """Returns the kernel's required work-group size, or else large divisors of `global_size`."""
    if ".reqd_workgroup_size" in kernel:
        return tuple(kernel[".reqd_workgroup_size"])
    local_size = []
    for size in global_size:
        limit = DEFAULT_GROUP_SIZE // math.prod(local_size)
        local_size.append(next(divisor for divisor in range(limit, 0, -1) if size % divisor == 0))
    return tuple(local_size)


def get_explicit_arguments(kernel):
    return [arg for arg in kernel.get(".args", []) if not arg[".value_kind"].startswith("hidden_")]


def get_hidden_values(ndrange):
    """Maps each hidden argument's kind to its value. Those that it omits are 0."""
    values = {"hidden_grid_dims": ndrange.dimensions}
    for index, axis in enumerate("xyz"):
        group_count, remainder = divmod(ndrange.global_size[index], ndrange.local_size[index])
        values[f"hidden_global_offset_{axis}"] = ndrange.offset[index]
        values[f"hidden_block_count_{axis}"] = group_count
        values[f"hidden_group_size_{axis}"] = ndrange.local_size[index]
        values[f"hidden_remainder_{axis}"] = remainder
    return values


def pack_arguments(kernel, values, ndrange):
    """Lays out a kernel's arguments by its metadata.

    `values` has the bytes of each explicit argument, or a size in bytes for a local pointer.
    Returns the argument segment, and the size of the group segment including the local arguments.
    """
    segment = bytearray(kernel[".kernarg_segment_size"])
    group_size = kernel[".group_segment_fixed_size"]
    hidden_values = get_hidden_values(ndrange)
    for arg in kernel.get(".args", []):
        offset, size = arg[".offset"], arg[".size"]
        value = hidden_values.get(arg[".value_kind"], 0)
        segment[offset : offset + size] = value.to_bytes(size, "little")
    for arg, value in zip(get_explicit_arguments(kernel), values, strict=True):
        offset, size = arg[".offset"], arg[".size"]
        if arg[".value_kind"] == "dynamic_shared_pointer":
            group_size += -group_size % arg[".pointee_align"]
            struct.pack_into("<I", segment, offset, group_size)
            group_size += value
        elif len(value) == size:
            segment[offset : offset + size] = value
        else:
            raise ValueError(f"the argument at offset {offset} has {size} bytes, got {len(value)}")
    return bytes(segment), group_size


def get_user_sgprs(entry, packet_address, arguments_address):
    """Returns the initial user SGPRs. Of the pointers, only these two are not null."""
    fields = [
        struct.pack("<4I", 0, 0, 0, 0),  # private segment buffer
        struct.pack("<Q", packet_address),
        struct.pack("<Q", 0),  # queue
        struct.pack("<Q", arguments_address),
        struct.pack("<Q", 0),  # dispatch ID
        struct.pack("<Q", 0),  # flat scratch
        struct.pack("<I", entry.private_segment_size),
    ]
    enabled = b"".join(
        field for bit, field in enumerate(fields) if entry.code_properties >> bit & 1
    )
    return [word for (word,) in struct.iter_unpack("<I", enabled)]


class Emulator:
    """tinygrad's emulator for one processor. It needs libLLVM 22, and $LLVM_PATH may name that."""

    def __init__(self, tinygrad_directory, processor):
        os.environ.setdefault("LLVM_PATH", "/usr/lib/llvm-22/lib/libLLVM.so.1")
        sys.path.insert(0, str(tinygrad_directory))
        self.architecture = ARCHITECTURES[processor]
        self.module = importlib.import_module("test.mockgpu.amd.emu")
        self.decoded_instructions = {}
        self.flushes_denormals = False
        self._patch_emulator()

    def _patch_emulator(self):
        """Corrects the faults of the emulator that would fail whole families of tests."""
        get_ftz_library, init_wave = self.module._get_ftz_lib, self.module._init_wave

        def init_wave_with_constants(*args):
            wave = init_wave(*args)
            wave._write_sgpr(INV_2PI_OPERAND, self.module.F32_INLINE[INV_2PI_OPERAND])
            return wave

        # It stores HW_ID over the inline constant 1/(2 pi).
        self.module._init_wave = init_wave_with_constants
        # It flushes denormals regardless of the kernel's mode.
        self.module._get_ftz_lib = lambda: (
            get_ftz_library() if self.flushes_denormals else (None, 0)
        )
        # An atomic returns its result only if it has "glc", which is CDNA's "sc0".
        for encoding in (self.module.irc.FLAT, self.module.irc.GLOBAL):
            encoding.glc = property(lambda instruction: instruction.sc0)
        self.module._decode_at = self._decode_instruction

    def _decode_instruction(self, address, architecture):
        """Replaces the emulator's decoder, to cache its results and skip cache maintenance."""
        encoding = ctypes.string_at(address, MAX_INSTRUCTION_SIZE)
        if encoding not in self.decoded_instructions:
            first_word = int.from_bytes(encoding[:4], "little")
            if first_word & MUBUF_OPCODE_MASK in CACHE_MAINTENANCE[architecture]:
                ctypes.memmove(address, 2 * S_NOP, 2 * len(S_NOP))
                return self._decode_instruction(address, architecture)
            instruction = self.module.decode_inst(encoding, architecture)
            runner = self.module._get_runner(encoding[: instruction.size() + 4], architecture)
            self.decoded_instructions[encoding] = (runner, instruction)
        return self.decoded_instructions[encoding]

    def launch_entry_point(self, entry, arguments, ndrange, group_segment_size):
        """Runs the code at `entry` with the argument segment `arguments`, a bytes object."""
        segment = DeviceMemory.copy_bytes(arguments)
        packet = DeviceMemory.copy_bytes(
            struct.pack(
                "<2xH3H2x3III8xQ16x",
                ndrange.dimensions,
                *ndrange.local_size,
                *ndrange.global_size,
                entry.private_segment_size,
                group_segment_size,
                segment.address,
            )
        )
        lds_size_field = math.ceil(group_segment_size / LDS_GRANULE) << RSRC2_LDS_SIZE_SHIFT
        self.flushes_denormals = not entry.rsrc1 & RSRC1_DENORM_MODE_32
        self.module.run_asm(
            entry.address,
            0,
            *ndrange.get_group_counts(),
            *ndrange.local_size,
            segment.address,
            rsrc2=entry.rsrc2 | lds_size_field,
            scratch_size=entry.private_segment_size,
            arch=self.architecture,
            user_data=get_user_sgprs(entry, packet.address, segment.address),
        )

    def launch_kernel(self, code_object, name, values, ndrange):
        """Runs the kernel `name` with the explicit arguments `values`; see pack_arguments()."""
        arguments, group_size = pack_arguments(code_object.kernels[name], values, ndrange)
        self.launch_entry_point(code_object.get_entry_point(name), arguments, ndrange, group_size)
