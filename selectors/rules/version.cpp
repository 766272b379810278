#include "selectors/rules/version.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"

namespace mpiemu::selectors {

OpenMpiVersion OpenMpiVersion::named(const std::string& text) {
  const std::vector<std::string> parts = split(text.starts_with("openmpi-") ? text.substr(8) : text, '.');
  OpenMpiVersion version;
  bool is_known = parts.size() <= version.numbers.size();
  for (std::size_t at = 0; is_known && at < parts.size(); ++at) {
    const Count number = parse_number(parts[at]).value_or(-1);
    is_known = number >= 0 && number < 100;
    version.numbers[at] = static_cast<int>(number);
  }
  if (!is_known || version.is_before(1, 6) || !version.is_before(6))
    throw Error("expected a version of Open MPI from 1.6 to 5.0, such as 4.1, not '{}'", text);
  return version;
}

std::string OpenMpiVersion::name() const { return fmt::format("{}.{}", numbers[0], numbers[1]); }

std::string OpenMpiVersion::selector() const {
  if (is_before(1, 7, 5)) return "openmpi-1.6";
  if (!is_before(1, 10) && is_before(2)) return "openmpi-1.10";
  if (is_before(3)) return "openmpi-2.1";
  if (is_before(4)) return "openmpi-3.1";
  if (is_before(4, 1)) return "openmpi-legacy";
  return is_before(4, 1, 8) ? "openmpi-4.1" : is_before(5) ? "openmpi-4.1.8" : "openmpi-5";
}

int OpenMpiVersion::highest_algorithm(Collective collective) const {
  const int in_4 = is_before(4) ? 0 : 1;
  const int in_5 = is_before(5) ? 0 : 1;
  switch (collective) {
    case Collective::allgather: return 6 + in_5;
    case Collective::allgatherv: return 5 + in_5;
    case Collective::allreduce: return 5 + in_4;
    case Collective::alltoall: return 5;
    case Collective::alltoallv: return 2;
    case Collective::barrier: return 6;
    case Collective::bcast: return 6 + 3 * in_4;
    case Collective::exscan:
    case Collective::scan: return 2 * in_4;
    case Collective::gather: return 3;
    case Collective::reduce: return 6 + in_4;
    case Collective::reduce_scatter: return 3 + in_4;
    case Collective::reduce_scatter_block: return 4 * in_4;
    case Collective::scatter: return is_before(4, 1) ? 2 : 3;
    default: return 0;
  }
}

bool OpenMpiVersion::has(const colls::Algorithm& algorithm) const {
  return algorithm.id > 0 && algorithm.id <= highest_algorithm(algorithm.collective);
}

}  // namespace mpiemu::selectors
