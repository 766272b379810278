#include "base/memory_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"

namespace mpiemu {

MemoryFile::MemoryFile(const std::string& text) : descriptor_(memfd_create("mpiemu", MFD_CLOEXEC)) {
  if (descriptor_ < 0) throw Error("cannot create a file in memory: {}", std::strerror(errno));
  write_file(path(), text);
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_); }

}  // namespace mpiemu
