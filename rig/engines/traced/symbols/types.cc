#include "rig/engines/traced/symbols/types.h"

#include <dwarf.h>

namespace rig::traced {
namespace {

std::optional<Dwarf_Die> declared_type(Dwarf_Die& entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr)
    return std::nullopt;
  return type;
}

std::string name_of(Dwarf_Die& entry) {
  const char* const name = dwarf_diename(&entry);
  return name == nullptr ? "" : name;
}

std::size_t offset_of(Dwarf_Die& member) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_bit_offset, &attribute), &number) == 0)
    return number / 8;
  dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &number);
  return number;
}

// 0 unless it has a fixed one.
std::uintptr_t address_of(Dwarf_Die& variable) {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  const bool has_one =
      dwarf_getlocation(dwarf_attr(&variable, DW_AT_location, &attribute), &steps, &count) == 0;
  return has_one && count == 1 && steps->atom == DW_OP_addr ? steps->number : 0;
}

void for_each_child(Dwarf_Die& parent, const auto& visit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child))
    visit(child);
}

}  // namespace

const Type::Member* Type::member_at(std::size_t offset) const {
  for (const Member& member : members) {
    if (offset >= member.offset &&
        (offset < member.offset + member.type->size || member.type->is_open_ended()))
      return &member;
  }
  return nullptr;
}

Types::Types(const ElfFile& file) {
  Dwarf_Die root;
  for (Dwarf_CU* unit = nullptr;
       file.dwarf() != nullptr &&
       dwarf_get_units(file.dwarf(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0;) {
    for_each_child(root, [&](Dwarf_Die& entry) {
      const int tag = dwarf_tag(&entry);
      if (tag == DW_TAG_structure_type && dwarf_hasattr(&entry, DW_AT_declaration) == 0)
        structs_.try_emplace(name_of(entry), entry);
      if (tag != DW_TAG_variable || address_of(entry) == 0) return;
      const std::optional<Dwarf_Die> declared = declared_type(entry);
      const Type* const type = declared ? type_of(*declared) : nullptr;
      if (type != nullptr && (type->kind == Type::kPointer || type->kind == Type::kStruct))
        globals_.push_back({name_of(entry), address_of(entry), type});
    });
  }
}

const Type* Types::type_of(Dwarf_Die entry) {
  const std::string alias = name_of(entry);
  if (dwarf_peel_type(&entry, &entry) != 0) return nullptr;
  if (dwarf_hasattr(&entry, DW_AT_declaration) != 0) return struct_named(name_of(entry));
  const auto [known, is_new] = types_.try_emplace(dwarf_dieoffset(&entry));
  Type& type = known->second;
  if (!is_new) return &type;
  type.name = name_of(entry).empty() ? alias : name_of(entry);
  if (Dwarf_Word size = 0; dwarf_aggregate_size(&entry, &size) == 0) type.size = size;
  const int tag = dwarf_tag(&entry);
  const std::optional<Dwarf_Die> inner = declared_type(entry);
  if (tag == DW_TAG_pointer_type) {
    type.kind = Type::kPointer;
    type.target = inner;
  } else if (tag == DW_TAG_array_type && inner) {
    type.element = type_of(*inner);
    if (type.element != nullptr && type.element->size > 0) type.kind = Type::kArray;
  } else if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type) {
    type.kind = Type::kStruct;
    for_each_child(entry, [&](Dwarf_Die& member) {
      const std::optional<Dwarf_Die> declared = declared_type(member);
      if (dwarf_tag(&member) != DW_TAG_member || !declared ||
          (tag == DW_TAG_union_type && !type.members.empty()))
        return;
      if (const Type* const its_type = type_of(*declared))
        type.members.push_back(
            {tag == DW_TAG_union_type ? "" : name_of(member), offset_of(member), its_type});
    });
  }
  return &type;
}

const Type* Types::target_of(const Type& pointer) {
  const Type* const target = pointer.target ? type_of(*pointer.target) : nullptr;
  return target == nullptr || target->size == 0 || target->name == "char" ? nullptr : target;
}

const Type* Types::struct_named(const std::string& name) {
  return structs_.contains(name) ? type_of(structs_.at(name)) : nullptr;
}

}  // namespace rig::traced
