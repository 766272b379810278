#pragma once

#include <cstddef>
#include <string>

namespace mpiemu::report {

// A bar on standard error, if that is a terminal. It is wiped at the end.
class Progress {
 public:
  explicit Progress(std::string label);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::size_t done, std::size_t total);
  // Valid as long as this bar.
  auto reporter() {
    return [this](std::size_t done, std::size_t total) { show(done, total); };
  }

 private:
  std::string label_;
  bool on_terminal_;
  std::size_t shown_ = 0;  // in percent
};

}  // namespace mpiemu::report
