#include "base/output_file.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"

namespace mpiemu {

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (is_written_in_place(path_)) {
    file_.open(path_, std::ios::app);
  } else {
    file_.open(draft_.emplace(path_).path());
  }
  if (!file_) fail();
  // What a private file will hold is private meanwhile too.
  if (std::error_code ignored; draft_ && std::filesystem::exists(path_, ignored))
    std::filesystem::permissions(draft_->path(), std::filesystem::status(path_).permissions(), ignored);
}

void OutputFile::finish() {
  file_.close();
  if (!file_) fail();
  if (draft_) draft_->publish();
}

void OutputFile::fail() const { throw Error("cannot write {}: {}", path_, std::strerror(errno)); }

}  // namespace mpiemu
