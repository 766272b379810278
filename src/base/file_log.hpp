#pragma once

#include <fcntl.h>

#include <set>
#include <string>

// What a run's processes do with files: the ranks, the scripts that start them and the tools that they start.
namespace mpiemu {

// Names the log. Without it, nothing is logged.
inline constexpr const char* file_log_variable = "MPIEMU_FILE_LOG";

// Fortran opens inputs and outputs alike for update. To probe is to ask whether a file exists, or how large it is.
enum class FileUse : char { read = 'r', updated = 'u', written = 'w', probed = 'p', listed = 'l' };

// Allocates nothing and keeps errno, since it is called from within the C library's functions.
void log_file_use(FileUse use, const char* path, int folder = AT_FDCWD);
void log_loaded_libraries();

// By absolute path, and without the system's.
struct UsedFiles {
  static UsedFiles from_log(const std::string& log);

  // All whose content or absence may have mattered.
  std::set<std::string> inputs() const;
  bool has_opened_to_read(const std::string& path) const;

  std::set<std::string> read;
  std::set<std::string> updated;
  std::set<std::string> written;
  std::set<std::string> probed;
  std::set<std::string> listed;
};

bool belongs_to_the_system(std::string_view path);

}  // namespace mpiemu
