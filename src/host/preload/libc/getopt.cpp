// getopt has no re-entrant form, and hides how far it has come. When another rank has used it meanwhile, this rank's
// earlier calls are repeated in silence to bring it back there.

#include <getopt.h>

#include <algorithm>
#include <utility>

#include "host/fiber/rank_process.hpp"

using namespace mpiemu::host::fiber;

namespace {

const RankProcess* last_user = nullptr;

// `next(argc)` is the real call.
template <typename Next>
int scan(int argc, char* const* argv, Next next) {
  if (running == nullptr) return next(argc);
  HiddenState& state = running->hidden();
  if (optind <= 1 && !state.scan_positions.empty() && state.scan_positions.back() > 1) state.scanned = nullptr;
  if (state.scanned != argv || std::ssize(state.before_scanning) != argc) {
    state.scanned = argv;
    state.before_scanning.assign(argv, argv + argc);
    state.scan_positions.clear();
  }
  if (std::exchange(last_user, running) != running) {
    const int position = std::exchange(optind, 0);
    const int complains = std::exchange(opterr, 0);
    next(1);
    if (!state.scan_positions.empty()) std::ranges::copy(state.before_scanning, const_cast<char**>(argv));
    for (const int earlier : state.scan_positions) {
      optind = earlier;
      next(argc);
    }
    optind = position;
    opterr = complains;
  }
  state.scan_positions.push_back(optind);
  return next(argc);
}

}  // namespace

extern "C" {

int getopt(int argc, char* const* argv, const char* letters) noexcept {
  return scan(argc, argv, [&](int count) { return MPIEMU_REAL(getopt)(count, argv, letters); });
}

int __posix_getopt(int argc, char* const* argv, const char* letters) noexcept {
  return scan(argc, argv, [&](int count) { return MPIEMU_REAL(__posix_getopt)(count, argv, letters); });
}

int getopt_long(int argc, char* const* argv, const char* letters, const option* options, int* index) noexcept {
  return scan(argc, argv, [&](int count) { return MPIEMU_REAL(getopt_long)(count, argv, letters, options, index); });
}

int getopt_long_only(int argc, char* const* argv, const char* letters, const option* options, int* index) noexcept {
  return scan(argc, argv,
              [&](int count) { return MPIEMU_REAL(getopt_long_only)(count, argv, letters, options, index); });
}
}
