#include "rig/engines/traced/symbols/elf_file.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>

#include <algorithm>
#include <memory>
#include <span>

namespace rig::traced {
namespace {

struct Section {
  Elf_Data* data;
  GElf_Shdr header;
  std::size_t index;

  std::size_t count() const { return header.sh_size / header.sh_entsize; }
};

std::vector<Section> sections_of(Elf* elf, GElf_Word type) {
  std::vector<Section> all;
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf, each)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(each, &header)->sh_type == type)
      all.push_back({elf_getdata(each, nullptr), header, elf_ndxscn(each)});
  }
  return all;
}

std::vector<std::pair<std::string_view, GElf_Sym>> symbols_of(Elf* elf, GElf_Word type) {
  std::vector<std::pair<std::string_view, GElf_Sym>> all;
  for (const Section& table : sections_of(elf, type)) {
    for (std::size_t i = 0; i < table.count(); ++i) {
      GElf_Sym symbol;
      all.emplace_back(
          elf_strptr(elf, table.header.sh_link, gelf_getsym(table.data, i, &symbol)->st_name),
          symbol);
    }
  }
  return all;
}

int number_of(Dwarf_Die* entry, int name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
  return number;
}

std::string base_name(const char* file) {
  return file == nullptr ? "" : Path(file).filename().string();
}

}  // namespace

ElfFile::ElfFile(const Path& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  elf_version(EV_CURRENT);
  elf_ = elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr);
  if (elf_ != nullptr) dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
}

ElfFile::~ElfFile() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

std::uintptr_t ElfFile::first_address() const {
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf_, i, &header) != nullptr; ++i) {
    if (header.p_type == PT_LOAD) return header.p_vaddr;
  }
  return 0;
}

std::map<std::string, bool> ElfFile::dynamic_symbols() const {
  std::map<std::string, bool> all;
  for (const auto& [name, symbol] : symbols_of(elf_, SHT_DYNSYM))
    all.emplace(name, symbol.st_shndx != SHN_UNDEF);
  return all;
}

// The linker has kept its notes of where it put addresses. Each counts by its target's name.
std::map<std::string, ElfFile::Function> ElfFile::functions() const {
  const auto symbols = symbols_of(elf_, SHT_SYMTAB);
  const std::vector<Section> all_code = sections_of(elf_, SHT_PROGBITS);
  std::map<std::string, Function> all;
  for (const Section& notes : sections_of(elf_, SHT_RELA)) {
    const auto code = std::ranges::find(all_code, notes.header.sh_info, &Section::index);
    if (code == all_code.end() || (code->header.sh_flags & SHF_EXECINSTR) == 0 ||
        (notes.header.sh_flags & SHF_ALLOC) != 0)
      continue;
    std::string bytes(static_cast<const char*>(code->data->d_buf), code->data->d_size);
    std::vector<bool> is_a_hook(bytes.size());
    for (std::size_t i = 0; i < notes.count(); ++i) {
      GElf_Rela note;
      const std::string_view target =
          symbols.at(GELF_R_SYM(gelf_getrela(notes.data, i, &note)->r_info)).first;
      const std::uint32_t name =
          target.starts_with(".L")
              ? 0
              : std::hash<std::string_view>()(target.substr(0, target.find('.')));
      const std::size_t place = note.r_offset - code->header.sh_addr;
      bytes.replace(place, sizeof(name), reinterpret_cast<const char*>(&name), sizeof(name));
      is_a_hook[place] = target.starts_with("__tsan_read") || target.starts_with("__tsan_write") ||
                         target.starts_with("__tsan_atomic");
    }
    for (const auto& [name, symbol] : symbols) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx != code->index) continue;
      const std::size_t place = symbol.st_value - code->header.sh_addr;
      Function& function = all[std::string(name.substr(0, name.find('.')))];
      function.ranges.emplace_back(symbol.st_value, symbol.st_size);
      function.checksum +=
          std::hash<std::string_view>()(std::string_view(bytes).substr(place, symbol.st_size));
      function.has_hooks |= std::count(is_a_hook.begin() + place,
                                       is_a_hook.begin() + place + symbol.st_size, true) > 0;
    }
  }
  return all;
}

std::optional<CodeUse> ElfFile::source_of(std::uintptr_t address) const {
  Dwarf_Die unit;
  if (dwarf_ == nullptr || dwarf_addrdie(dwarf_, address - 1, &unit) == nullptr)
    return std::nullopt;
  CodeUse place;
  Dwarf_Line* const line = dwarf_getsrc_die(&unit, address - 1);
  place.file = base_name(dwarf_linesrc(line, nullptr, nullptr));
  dwarf_lineno(line, &place.line);
  Dwarf_Die* found = nullptr;
  if (dwarf_getscopes(&unit, address - 1, &found) <= 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Die, decltype(&std::free)> innermost(found, std::free);
  const int count = dwarf_getscopes_die(innermost.get(), &found);
  if (count <= 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Die, decltype(&std::free)> scopes(found, std::free);
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  for (Dwarf_Die& scope : std::span(scopes.get(), count)) {
    const int tag = dwarf_tag(&scope);
    if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) continue;
    place.function = base_name(dwarf_diename(&scope));
    if (tag == DW_TAG_subprogram || !place.file.ends_with(".h")) break;
    place.file =
        base_name(dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), nullptr, nullptr));
    place.line = number_of(&scope, DW_AT_call_line);
  }
  return place;
}

}  // namespace rig::traced
