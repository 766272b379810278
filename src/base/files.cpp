#include "base/files.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>

#include "base/error.hpp"
#include "base/output_file.hpp"
#include "base/text.hpp"

namespace mpiemu {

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

std::string checksum_of_file(const std::string& path) {
  static std::map<std::tuple<dev_t, ino_t, off_t, time_t, long>, std::string> known;
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return "none";
  std::string& checksum = known[{file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec}];
  // A small file may change twice within a tick of the file system's clock.
  constexpr Bytes quickly_read = 1 << 16;
  if (!checksum.empty() && file.st_size > quickly_read) return checksum;
  std::string bytes(std::min<Bytes>(file.st_size, largest_input_file), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return checksum = fmt::format("{} bytes, {}{}", file.st_size, checksum_of(bytes),
                                file.st_size > largest_input_file ? fmt::format(", {}", file.st_mtim.tv_sec) : "");
}

bool has_changed_since(const std::string& path, std::filesystem::file_time_type start) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return false;
  const auto changed = std::chrono::seconds{file.st_ctim.tv_sec} + std::chrono::nanoseconds{file.st_ctim.tv_nsec};
  return changed >= std::chrono::file_clock::to_sys(start).time_since_epoch();
}

void raise_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.add(text);
  file.finish();
}

}  // namespace mpiemu
