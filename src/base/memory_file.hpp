#pragma once

#include <string>

namespace mpiemu {

// A file that our child processes can open by name, and that vanishes with us however we end.
class MemoryFile {
 public:
  explicit MemoryFile(const std::string& text = "");
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  std::string path() const;

 private:
  int descriptor_;
};

}  // namespace mpiemu
