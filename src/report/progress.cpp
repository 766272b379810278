#include "report/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace mpiemu::report {

Progress::Progress(std::string label) : label_(std::move(label)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (on_terminal_) std::fputs("\r\033[K", stderr);
}

void Progress::show(std::size_t done, std::size_t total) {
  constexpr std::size_t width = 40;
  const std::size_t reached = done * 100 / total;
  if (!on_terminal_ || std::exchange(shown_, reached) == reached) return;
  fmt::print(stderr, "\r{} [{:<{}}] {}/{}", label_, std::string(done * width / total, '#'), width, done, total);
}

}  // namespace mpiemu::report
