#include "launch/executable.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "base/error.hpp"

namespace mpiemu::launch {
namespace {

// Zeros if the file ends too soon.
template <typename Record>
Record read_at(std::ifstream& file, std::uint64_t offset) {
  Record record{};
  file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&record), sizeof record);
  return file ? record : Record{};
}

// The shared libraries that an ELF file names. Any other file, such as a script, names none.
std::vector<std::string> needed_libraries(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return {};
  const auto section = [&](std::uint64_t index) {
    return read_at<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  std::vector<std::string> names;
  for (unsigned index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr dynamic = section(index);
    if (dynamic.sh_type != SHT_DYNAMIC) continue;
    const std::uint64_t strings = section(dynamic.sh_link).sh_offset;
    for (std::uint64_t offset = dynamic.sh_offset;; offset += sizeof(Elf64_Dyn)) {
      const auto entry = read_at<Elf64_Dyn>(file, offset);
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag != DT_NEEDED) continue;
      std::getline(file.seekg(static_cast<std::streamoff>(strings + entry.d_un.d_val)), names.emplace_back(), '\0');
    }
  }
  return names;
}

bool is_executable(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string find_executable(const std::string& name) {
  const bool is_bare = name.find('/') == std::string::npos;
  if (const char* const search_path = std::getenv("PATH"); is_bare && search_path != nullptr) {
    std::istringstream folders(search_path);
    for (std::string folder; std::getline(folders, folder, ':');) {
      std::string candidate = std::filesystem::path(folder.empty() ? "." : folder) / name;
      if (is_executable(candidate)) return candidate;
    }
  }
  std::string path = is_bare ? "./" + name : name;
  if (is_executable(path)) return path;
  if (access(path.c_str(), F_OK) == 0) throw Error("cannot run {}: it is not an executable file", name);
  throw Error("cannot run {}: {}", name,
              is_bare ? "it is neither on the PATH nor in the working directory" : std::strerror(errno));
}

void refuse_other_mpi(const std::string& path) {
  const std::vector<std::string> libraries = needed_libraries(path);
  const auto named = [&](std::string_view prefix) {
    return std::ranges::find_if(libraries, [&](const std::string& name) { return name.starts_with(prefix); });
  };
  if (named("libmpiemu") != libraries.end()) return;
  for (const std::string_view other : {"libmpi.so", "libmpich", "libmpi_", "libsimgrid.so"}) {
    if (const auto library = named(other); library != libraries.end()) {
      throw Error("{} was built for another MPI ({}); build it again with mpiemu's mpicc or mpicxx", path, *library);
    }
  }
}

}  // namespace mpiemu::launch
