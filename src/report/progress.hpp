#pragma once

#include <cstddef>
#include <string>

namespace mpiemu::report {

// A bar on standard error. A terminal has it redrawn and then wiped; a log gets a line for each quarter.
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
  std::size_t shown_ = 0;  // in percent, or in quarters
};

}  // namespace mpiemu::report
