#include "base/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace mpiemu {

FileLock::FileLock(const std::string& path, Mode mode)
    : descriptor_(
          open(path.c_str(), (std::filesystem::is_directory(path) ? O_RDONLY : O_RDWR | O_CREAT) | O_CLOEXEC, 0666)) {
  flock(descriptor_, mode == Mode::shared ? LOCK_SH : LOCK_EX);
}

FileLock::~FileLock() { close(descriptor_); }

bool FileLock::has_file() const {
  struct stat file{};
  return fstat(descriptor_, &file) == 0 && file.st_nlink > 0;
}

// Some parallel file systems have no locks at all.
bool FileLock::try_exclusive() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

}  // namespace mpiemu
