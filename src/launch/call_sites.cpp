#include "launch/call_sites.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <boost/core/demangle.hpp>
#include <boost/crc.hpp>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <optional>

namespace mpiemu::launch {
namespace {

namespace fs = std::filesystem;

bool has_checksum(const fs::path& path, GElf_Word checksum) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return false;
  boost::crc_32_type crc;
  for (std::array<char, 1 << 16> block; file.read(block.data(), block.size()).gcount() > 0;)
    crc.process_bytes(block.data(), file.gcount());
  return crc.checksum() == checksum;
}

// Finds debugging information that is kept in a file apart. libdw's standard search would ask debuginfod servers too.
int find_on_this_computer(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base, const char* path,
                          const char* link, GElf_Word checksum, char** found) {
  const int file = dwfl_build_id_find_debuginfo(module, user_data, name, base, path, link, checksum, found);
  if (file >= 0 || link == nullptr) return file;
  const fs::path folder = fs::path(path).parent_path();
  for (const fs::path& place : {folder, folder / ".debug", "/usr/lib/debug" / folder.relative_path()}) {
    if (has_checksum(place / link, checksum)) return open((place / link).c_str(), O_RDONLY | O_CLOEXEC);
  }
  return -1;
}

// dwfl_module_addrdie needs an index of addresses, which Clang does not write.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_nextcu(module, nullptr, &bias);
  while (unit != nullptr && dwarf_haspc(unit, address - bias) <= 0) unit = dwfl_module_nextcu(module, unit, &bias);
  return unit;
}

// The innermost, be it inlined. dwarf_getscopes misses functions that lie within a namespace or a local class.
std::optional<Dwarf_Die> function_at(Dwarf_Die& scope, Dwarf_Addr address) {
  Dwarf_Die child;
  for (int status = dwarf_child(&scope, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    if (const auto inner = function_at(child, address)) return inner;
  }
  const int tag = dwarf_tag(&scope);
  const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
  return is_function && dwarf_haspc(&scope, address) > 0 ? std::optional(scope) : std::nullopt;
}

// Null where the symbol says more: outside C, a function's plain name lacks its scope.
const char* full_name_of(Dwarf_Die& function, Dwarf_Die& unit) {
  Dwarf_Attribute attribute;
  for (const unsigned kind : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    if (const char* const name = dwarf_formstring(dwarf_attr_integrate(&function, kind, &attribute))) return name;
  }
  const int language = dwarf_srclang(&unit);
  const bool is_c =
      language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
  return is_c ? dwarf_diename(&function) : nullptr;
}

std::string without_parameters(const std::string& symbol) {
  // The demangler would take a C function called f for the type float.
  const std::string name = symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
  return name.substr(0, name.find('(', 1));
}

// Empty if unknown.
std::string line_at(Dwarf_Die& unit, Dwarf_Addr address) {
  Dwarf_Line* const line = dwarf_getsrc_die(&unit, address);
  const char* const file = dwarf_linesrc(line, nullptr, nullptr);
  int number = 0;
  if (file == nullptr || dwarf_lineno(line, &number) != 0 || number == 0) return "";
  return fmt::format("{}:{}", fs::path(file).filename().string(), number);
}

std::string describe(Dwfl_Module* module, Dwarf_Addr address) {
  const char* name = nullptr;
  std::string line;
  Dwarf_Addr bias = 0;
  if (Dwarf_Die* const unit = unit_at(module, address, bias)) {
    if (auto function = function_at(*unit, address - bias)) name = full_name_of(*function, *unit);
    line = line_at(*unit, address - bias);
  }
  if (name == nullptr) name = dwfl_module_addrname(module, address);
  return fmt::format("{}, {}", name == nullptr ? "??" : without_parameters(name),
                     line.empty() ? fmt::format("{:#x}", address) : line);
}

// A program or a library, at the addresses that it was linked for.
class Binary {
 public:
  explicit Binary(const std::string& path)
      : session_(dwfl_begin(&callbacks), dwfl_end),
        module_(dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true)) {
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }

  // Null if the file cannot be read, and libdw then knows nothing of any address.
  Dwfl_Module* module() const { return module_; }

 private:
  static constexpr Dwfl_Callbacks callbacks{.find_debuginfo = find_on_this_computer};

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Dwfl_Module* module_;
};

}  // namespace

void mpiemu_describe_sites(const std::vector<observe::Details::Site>& sites, std::vector<std::string>& places) {
  constexpr std::size_t most_sites = 25;
  std::map<std::string, Binary> binaries;
  for (const observe::Details::Site& site : sites) {
    if (site.module.empty() || places.size() == most_sites) break;
    places.push_back(describe(binaries.try_emplace(site.module, site.module).first->second.module(), site.offset));
  }
}

}  // namespace mpiemu::launch
