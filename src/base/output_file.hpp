#pragma once

#include <fstream>
#include <optional>
#include <string>

#include "base/draft.hpp"

namespace mpiemu {

// Replaces a regular file whole or not at all; a device or pipe is written in place.
class OutputFile {
 public:
  // Throws Error, as finish() does.
  explicit OutputFile(std::string path);

  void add(std::string_view text) { file_ << text; }
  void finish();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::optional<Draft> draft_;
  std::ofstream file_;
};

}  // namespace mpiemu
