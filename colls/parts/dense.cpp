#include "colls/parts/dense.hpp"

#include <algorithm>
#include <numeric>

#include "colls/parts/scratch.hpp"

namespace mpiemu::colls {

Steps with_dense_output(const Call& call, Parameters parameters, Steps (*algorithm)(const Call&, Parameters)) {
  const Blocks& given = call.arguments.output;
  std::vector<Count> offsets(given.counts.size());
  std::exclusive_scan(given.counts.begin(), given.counts.end(), offsets.begin(), Count{0});
  if (std::ranges::equal(offsets, given.offsets)) {
    offsets = std::vector<Count>();
    co_yield algorithm(call, parameters);
    co_return;
  }
  const Scratch gathered(call, total_count(given, call.size) * given.element_size);
  Call dense = call;
  dense.arguments.output = {gathered.space, gathered.address, given.element_size, 0, given.counts, offsets};
  dense.arguments.in_place = false;
  co_yield algorithm(dense, parameters);
  for (int rank = 0; rank < call.size; ++rank) co_yield copy(dense.output(rank), call.output(rank));
}

}  // namespace mpiemu::colls
