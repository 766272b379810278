#include "base/files.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/error.hpp"

namespace mpiemu {
namespace {

bool write_in_place(const std::filesystem::path& path, std::string_view text, std::ios::openmode mode) {
  std::ofstream file(path, mode);
  file << text;
  file.close();
  return file.good();
}

}  // namespace

std::string read_text_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> chunk;
  while (file.read(chunk.data(), chunk.size()) || file.gcount() > 0) {
    text.append(chunk.data(), file.gcount());
    if (std::ssize(text) > largest_input_file) {
      throw Error("{}: the file is larger than the limit of {} MiB", path, largest_input_file >> 20);
    }
  }
  if (!file.eof()) throw Error("cannot read {}: {}", path, std::strerror(errno));
  if (text.find('\0') != std::string::npos) throw Error("{}: this is not UTF-8 text; save it as UTF-8", path);
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

std::string draft_of(const std::string& path) { return fmt::format("{}.{}.part", path, getpid()); }

void raise_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void write_file(const std::string& path, std::string_view text) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  // Such names stand for something already open, as /dev/stdout does, even if that is a regular file.
  const bool is_descriptor = path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
  if (is_descriptor || fs::is_other(path, ignored)) {
    if (!write_in_place(path, text, std::ios::app)) throw Error("cannot write {}: {}", path, std::strerror(errno));
    return;
  }
  const fs::path target = fs::exists(path, ignored) ? fs::canonical(path) : fs::path(path);
  const fs::path draft = draft_of(target);
  if (!write_in_place(draft, text, std::ios::trunc) || std::rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    fs::remove(draft, ignored);
    throw Error("cannot write {}: {}", path, std::strerror(cause));
  }
}

}  // namespace mpiemu
