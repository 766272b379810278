#include "compute/host_record.hpp"

#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace mpiemu::compute {

// Where the record cannot be read or written, there is none.
double slowdown_against_record(double core_rate) {
  namespace fs = std::filesystem;
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  const char* const home = std::getenv("HOME");
  if (cache == nullptr && home == nullptr) return 1;
  const fs::path folder = (cache != nullptr ? fs::path(cache) : fs::path(home) / ".cache") / "mpiemu";
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const fs::path file = folder / (std::string("core-rate-1-") + host.data());

  double best = 0;
  std::ifstream(file) >> best;
  // It fades, so that a computer that has become slower for good is soon believed.
  constexpr double fading = 0.98;
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  std::ofstream(file) << std::max(fading * best, core_rate) << '\n';
  return std::max(best / core_rate, 1.0);
}

}  // namespace mpiemu::compute
