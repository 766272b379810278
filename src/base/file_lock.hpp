#pragma once

#include <string>

namespace mpiemu {

// A lock among processes, on a folder, or on a file that is made if need be. It is held until this object goes.
class FileLock {
 public:
  enum class Mode : bool { shared, exclusive };

  // Waits for it.
  FileLock(const std::string& path, Mode mode);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  // Not if it could not be made, or if whoever held the lock before has removed it.
  bool has_file() const;
  // Returns false, and perhaps lets go, if another holds it too.
  bool try_exclusive() const;

 private:
  int descriptor_;
};

}  // namespace mpiemu
