#include "selectors/rules/sizes.hpp"

namespace mpiemu::selectors {

using enum Collective;

Bytes total_size(const colls::Call& call) {
  const CollectiveArguments& arguments = call.arguments;
  switch (arguments.collective) {
    case barrier:
    case alltoallv:
    case alltoallw:
    case gatherv:
    case scatterv: return 0;
    case allreduce:
    case bcast:
    case exscan:
    case reduce:
    case scan: return call.output().size;
    case reduce_scatter: return colls::total_count(arguments.input, call.size) * arguments.input.element_size;
    default: return colls::total_count(arguments.output, call.size) * arguments.output.element_size;
  }
}

Bytes block_size(const colls::Call& call) {
  const Collective collective = call.arguments.collective;
  const bool is_vector = collective == allreduce || collective == bcast || collective == exscan ||
                         collective == reduce || collective == scan;
  return total_size(call) / (is_vector ? 1 : call.size);
}

}  // namespace mpiemu::selectors
