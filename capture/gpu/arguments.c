/* A kernel's arguments as text. The metadata says where each lies, and DWARF what it is. */
#include "capture/gpu/arguments.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>

#include "base/cursor.h"
#include "capture/gpu/metadata.h"

enum {
	NT_AMDGPU_METADATA = 32,
	MAX_SCOPE_DEPTH = 32,
	MAX_STRUCT_DEPTH = 3,
	MAX_MEMBERS = 8, /* of one argument, at all depths together */
};

static bool find_slots(struct lt_arena *arena, Elf *elf, const char *symbol, lt_argument_slots *ret)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Nhdr note;
		size_t owner, body;
		for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &owner, &body));)
			if (note.n_type == NT_AMDGPU_METADATA &&
			    lt_kernel_argument_slots(arena, (char *)data->d_buf + body,
						     note.n_descsz, symbol, ret))
				return true;
	}
	return false;
}

/* clang writes no .debug_aranges for device code, and libdw's scope search skips namespaces. */
static bool find_function(Dwarf_Die *scope, uint64_t entry, int depth, Dwarf_Die *ret)
{
	Dwarf_Die child;
	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		Dwarf_Addr start;
		const int tag = dwarf_tag(&child);
		if (tag == DW_TAG_subprogram && !dwarf_lowpc(&child, &start) && start == entry) {
			*ret = child;
			return true;
		}
		if (tag == DW_TAG_namespace && depth < MAX_SCOPE_DEPTH &&
		    find_function(&child, entry, depth + 1, ret))
			return true;
	}
	return false;
}

typedef LT_VECTOR(Dwarf_Die) dies;

static void add_parameters(struct lt_arena *arena, Dwarf_Die *scope, bool in_pack, dies *parameters)
{
	Dwarf_Die child;
	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			LT_APPEND(arena, parameters, child);
		else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !in_pack)
			add_parameters(arena, &child, true, parameters);
	}
}

static dies find_parameters(struct lt_arena *arena, Dwarf *dwarf, uint64_t entry)
{
	dies parameters = { 0 };
	Dwarf_Die root, function;
	for (Dwarf_CU *unit = NULL;
	     dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);) {
		if (dwarf_haspc(&root, entry) > 0 && find_function(&root, entry, 0, &function)) {
			add_parameters(arena, &function, false, &parameters);
			break;
		}
	}
	return parameters;
}

/* Without its typedefs and qualifiers. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *ret)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), ret) &&
	       !dwarf_peel_type(ret, ret);
}

static Dwarf_Word number_in(Dwarf_Die *die, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? otherwise : value;
}

/* With no type, small numbers are most likely counts, and large ones addresses or floats. */
static const char *untyped_text(struct lt_arena *arena, struct lt_cursor bytes, bool pointer)
{
	if (bytes.left > sizeof(uint64_t) || !bytes.left)
		return "{...}";
	const uint64_t value = lt_cursor_uint(&bytes, bytes.left);
	return lt_arena_format(arena, pointer || value >> 28 ? "0x%" PRIx64 : "%" PRIu64, value);
}

static const char *scalar_text(struct lt_arena *arena, Dwarf_Word encoding, struct lt_cursor bytes)
{
	const size_t size = bytes.left;
	if (!size || size > sizeof(uint64_t))
		return "{...}";
	const union {
		uint64_t bits;
		float single;
		double twice;
	} value = { lt_cursor_uint(&bytes, size) };
	const size_t spare_bits = 64 - 8 * size;
	switch (encoding) {
	case DW_ATE_boolean:
		return value.bits ? "true" : "false";
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return lt_arena_format(arena, "%" PRId64,
				       (int64_t)(value.bits << spare_bits) >> spare_bits);
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
		return lt_arena_format(arena, "%" PRIu64, value.bits);
	case DW_ATE_float:
		if (size == sizeof(float) || size == sizeof(double))
			return lt_arena_format(arena, "%g",
					       size == sizeof(float) ? value.single : value.twice);
		break;
	default:
		break;
	}
	return lt_arena_format(arena, "0x%" PRIx64, value.bits);
}

struct printer {
	struct lt_arena *arena;
	int members_left;
};

static const char *value_text(struct printer *printer, Dwarf_Die *type, struct lt_cursor bytes,
			      int depth);

/* Kokkos and PyTorch pass their pointers and sizes inside a struct. */
static const char *struct_text(struct printer *printer, Dwarf_Die *type, struct lt_cursor bytes,
			       int depth)
{
	const char *text = "";
	Dwarf_Die member, member_type;
	for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
		const int tag = dwarf_tag(&member);
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&member, DW_AT_declaration))
			continue;
		const char *comma = *text ? ", " : "", *name = dwarf_diename(&member);
		if (depth >= MAX_STRUCT_DEPTH || printer->members_left-- <= 0)
			return lt_arena_format(printer->arena, "{%s%s...}", text, comma);
		struct lt_cursor rest = bytes;
		Dwarf_Word size = 0;
		lt_cursor_take(&rest, number_in(&member, DW_AT_data_member_location, SIZE_MAX));
		const bool known = !dwarf_hasattr(&member, DW_AT_bit_size) &&
				   type_of(&member, &member_type) &&
				   !dwarf_aggregate_size(&member_type, &size);
		const void *start = known ? lt_cursor_take(&rest, size) : NULL;
		const char *value = start ? value_text(printer, &member_type,
						       lt_cursor_over(start, size), depth + 1)
					  : "?";
		text = lt_arena_format(printer->arena, "%s%s%s%s%s", text, comma, name ? name : "",
				       name ? "=" : "", value);
	}
	return lt_arena_format(printer->arena, "{%s}", text);
}

static const char *value_text(struct printer *printer, Dwarf_Die *type, struct lt_cursor bytes,
			      int depth)
{
	switch (dwarf_tag(type)) {
	case DW_TAG_base_type:
		return scalar_text(printer->arena, number_in(type, DW_AT_encoding, 0), bytes);
	case DW_TAG_enumeration_type:
		return scalar_text(printer->arena, DW_ATE_signed, bytes);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
		return scalar_text(printer->arena, DW_ATE_address, bytes);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		if (!dwarf_hasattr(type, DW_AT_declaration))
			return struct_text(printer, type, bytes, depth);
		return "{...}";
	default: /* Arrays hold the job's data, which a report leaves out. */
		return "{...}";
	}
}

void lt_read_kernel_arguments(struct lt_arena *arena, Elf *elf, uint64_t entry, const void *bytes,
			      size_t size, struct lt_dispatch *dispatch)
{
	LT_AUTO(lt_arena_deinit) struct lt_arena scratch = { 0 };
	lt_argument_slots slots;
	if (!find_slots(&scratch, elf, dispatch->symbol, &slots))
		return;
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	const dies parameters = find_parameters(&scratch, dwarf, entry);

	for (size_t i = 0; i < slots.count; i++) {
		const struct lt_argument_slot *slot = &slots.items[i];
		/* Only equal counts tell which parameter is which. */
		Dwarf_Die *parameter =
			parameters.count == slots.count ? &parameters.items[i] : NULL;
		Dwarf_Die type;
		const char *name = parameter ? dwarf_diename(parameter) : NULL, *value = "?";
		struct lt_cursor rest = lt_cursor_over(bytes, size);
		lt_cursor_take(&rest, slot->offset);
		const struct lt_cursor own =
			lt_cursor_over(lt_cursor_take(&rest, slot->size), slot->size);
		struct printer printer = { &scratch, MAX_MEMBERS };
		if (own.next && parameter && type_of(parameter, &type))
			value = value_text(&printer, &type, own, 0);
		else if (own.next)
			value = untyped_text(&scratch, own, slot->pointer);
		LT_APPEND(arena, &dispatch->arguments,
			  (struct lt_kernel_argument){
				  lt_arena_string(arena, name ? name : slot->name),
				  lt_arena_string(arena, value) });
	}
	dwarf_end(dwarf);
}
