#include "base/descendants.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <vector>

namespace mpiemu {
namespace {

pid_t adopter = 0;
// A shell may have left us children of its own, such as the tee of "> >(tee log)".
std::vector<pid_t> inherited_children;

// The first several hundred.
template <typename Visit>
void for_each_child(Visit visit) {
  std::array<char, 4096> text{};
  const int file = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
  const char* const end = text.data() + std::max<ssize_t>(read(file, text.data(), text.size()), 0);
  close(file);
  for (const char* at = text.data(); at < end; ++at) {
    pid_t child = 0;
    at = std::from_chars(at, end, child).ptr;
    if (at < end && child > 0) visit(child);
  }
}

}  // namespace

void adopt_descendants() {
  if (adopter == getpid()) return;
  adopter = getpid();
  for_each_child([](pid_t child) { inherited_children.push_back(child); });
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void end_descendants(std::chrono::milliseconds grace) {
  constexpr std::chrono::milliseconds between_looks{10};
  for (bool has_children = adopter == getpid(); has_children; grace -= between_looks) {
    has_children = false;
    const bool is_patient = grace.count() > 0;
    for_each_child([&](pid_t child) {
      if (std::ranges::count(inherited_children, child) > 0) return;
      // One that we may not kill, as under sudo, cannot be waited for.
      if (!is_patient && kill(child, SIGKILL) != 0) return;
      waitpid(child, nullptr, is_patient ? WNOHANG : 0);
      has_children = true;
    });
    if (has_children && is_patient) poll(nullptr, 0, between_looks.count());
  }
}

}  // namespace mpiemu
