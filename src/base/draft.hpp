#pragma once

#include <string>

namespace mpiemu {

// A place beside a file or folder, for its next version until that is whole. It is removed when this object goes, or
// when a signal ends a command.
class Draft {
 public:
  // Nothing is created yet.
  explicit Draft(const std::string& target);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  const std::string& path() const { return path_; }
  // Makes it a folder that only we can read, and returns the path in it of the target's name. Throws Error.
  std::string enclose();
  // Puts the draft, or what it encloses, in the target's place and gives it the target's mode. Throws Error.
  void publish() const;

  // Safe in a signal handler.
  static void remove_all();

 private:
  std::string target_;
  std::string path_;
  std::string content_;
  int owner_;  // a forked copy of this process leaves it alone
};

// Whether a path stands for a device, a pipe or something already open, which cannot be replaced.
bool is_written_in_place(const std::string& path);

}  // namespace mpiemu
