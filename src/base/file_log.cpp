#include "base/file_log.hpp"

#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace mpiemu {
namespace {

using Record = std::array<char, std::size_t{2} * PATH_MAX>;

// The use, the absolute path and a zero. Returns the length, or 0 if the folder has no path.
std::size_t fill(Record& record, FileUse use, const char* path, int folder) {
  record[0] = static_cast<char>(use);
  std::size_t end = 1;
  if (path[0] != '/') {
    std::array<char, 32> link{"/proc/self/cwd"};
    if (folder != AT_FDCWD) std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", folder);
    const ssize_t length = readlink(link.data(), &record[end], PATH_MAX - 2);
    if (length <= 0) return 0;
    end += length;
    record[end++] = '/';
  }
  const std::size_t length = strnlen(path, PATH_MAX - 1);
  std::memcpy(&record[end], path, length);
  record[end + length] = '\0';
  return end + length + 1;
}

// Thousands of fibers may open the same file.
bool is_new(std::string_view record) {
  static constinit std::array<std::atomic<std::size_t>, 1024> latest{};
  const std::size_t hash = std::hash<std::string_view>{}(record);
  return latest[hash % latest.size()].exchange(hash) != hash;
}

[[gnu::noinline]] void append(const char* log, FileUse use, const char* path, int folder) {
  const int error = errno;
  Record record;
  const std::size_t length = fill(record, use, path, folder);
  if (length > 0 && !belongs_to_the_system(&record[1]) && is_new({record.data(), length})) {
    // The functions of these names are ours.
    const long file = syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_APPEND | O_CLOEXEC);
    syscall(SYS_write, file, record.data(), length);
    syscall(SYS_close, file);
  }
  errno = error;
}

}  // namespace

void log_file_use(FileUse use, const char* path, int folder) {
  if (path == nullptr || path[0] == '\0') return;
  // In a run that logs, getenv is ours and lists what it is asked for.
  static constinit std::atomic<const char*> log{};
  if (log == nullptr) log = std::getenv(file_log_variable);
  if (log != nullptr) append(log, use, path, folder);
}

void log_loaded_libraries() {
  const auto log_one = [](dl_phdr_info* module, std::size_t /*size*/, void* /*unused*/) {
    if (std::strchr(module->dlpi_name, '/') != nullptr) log_file_use(FileUse::read, module->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(log_one, nullptr);
}

UsedFiles UsedFiles::from_log(const std::string& log) {
  UsedFiles files;
  std::ifstream records(log, std::ios::binary);
  for (std::string record; std::getline(records, record, '\0');) {
    const FileUse use{record[0]};
    std::filesystem::path path;
    for (const std::filesystem::path& part : std::filesystem::path(record.substr(1))) {
      if (part != "." && !part.empty()) path /= part;
    }
    // Python keeps these up to date by itself.
    if (path.native().find("/__pycache__") != std::string::npos) continue;
    (use == FileUse::read      ? files.read
     : use == FileUse::updated ? files.updated
     : use == FileUse::written ? files.written
     : use == FileUse::probed  ? files.probed
                               : files.listed)
        .insert(path);
  }
  return files;
}

std::set<std::string> UsedFiles::inputs() const {
  std::set<std::string> all = read;
  all.insert(updated.begin(), updated.end());
  all.insert(probed.begin(), probed.end());
  return all;
}

bool UsedFiles::has_opened_to_read(const std::string& path) const {
  const auto is_the_same = [&](const std::string& file) {
    std::error_code ignored;
    return std::filesystem::equivalent(file, path, ignored);
  };
  return std::ranges::any_of(read, is_the_same) || std::ranges::any_of(updated, is_the_same);
}

bool belongs_to_the_system(std::string_view path) {
  constexpr auto folders =
      std::to_array<std::string_view>({"/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/bin/", "/lib/", "/lib64/"});
  return !path.starts_with("/dev/shm/") &&
         std::ranges::any_of(folders, [&](std::string_view folder) { return path.starts_with(folder); });
}

}  // namespace mpiemu
