#include "launch/elf_file.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <memory>

#include "base/error.hpp"

namespace mpiemu::launch {
namespace {

// Were libelf linked, every simulated program would load it too, and a short run would take 3% longer.
void* find_in_libelf(const char* name) {
  static void* const library = dlopen("libelf.so.1", RTLD_LAZY | RTLD_LOCAL);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw Error("cannot load {} from libelf.so.1; is libelf installed?", name);
  return function;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define LIBELF_FUNCTION(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find_in_libelf(#name))
struct Libelf {
  LIBELF_FUNCTION(elf_begin);
  LIBELF_FUNCTION(elf_cntl);
  LIBELF_FUNCTION(elf_end);
  LIBELF_FUNCTION(elf_getdata);
  LIBELF_FUNCTION(elf_nextscn);
  LIBELF_FUNCTION(elf_strptr);
  LIBELF_FUNCTION(elf_version);
  LIBELF_FUNCTION(gelf_getclass);
  LIBELF_FUNCTION(gelf_getdyn);
  LIBELF_FUNCTION(gelf_getshdr);
  LIBELF_FUNCTION(gelf_getsym);
};
#undef LIBELF_FUNCTION

// Null if the file cannot be read.
std::unique_ptr<Elf, decltype(&elf_end)> open_elf(const Libelf& libelf, const std::string& path) {
  libelf.elf_version(EV_CURRENT);
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {nullptr, libelf.elf_end};
  Elf* const elf = libelf.elf_begin(file, ELF_C_READ_MMAP, nullptr);
  libelf.elf_cntl(elf, ELF_C_FDREAD);
  close(file);
  return {elf, libelf.elf_end};
}

}  // namespace

ElfFile::ElfFile(const std::string& path) {
  static const Libelf libelf;
  const auto elf = open_elf(libelf, path);
  if (libelf.gelf_getclass(elf.get()) != ELFCLASS64) return;
  for (Elf_Scn* section = nullptr; (section = libelf.elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (libelf.gelf_getshdr(section, &header) == nullptr) continue;
    const auto add = [&](std::vector<std::string>& names, std::size_t offset) {
      if (const char* const name = libelf.elf_strptr(elf.get(), header.sh_link, offset)) names.emplace_back(name);
    };
    if (header.sh_type == SHT_DYNAMIC) {
      Elf_Data* const entries = libelf.elf_getdata(section, nullptr);
      GElf_Dyn entry;
      for (int index = 0; libelf.gelf_getdyn(entries, index, &entry) != nullptr; ++index) {
        if (entry.d_tag == DT_NEEDED) add(needed, entry.d_un.d_val);
      }
    } else if (header.sh_type == SHT_DYNSYM) {
      Elf_Data* const symbols = libelf.elf_getdata(section, nullptr);
      GElf_Sym symbol;
      for (int index = 0; libelf.gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
        if (symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) == STB_GLOBAL) add(imports, symbol.st_name);
      }
    }
  }
}

}  // namespace mpiemu::launch
