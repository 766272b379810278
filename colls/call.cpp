#include "colls/call.hpp"

namespace mpiemu::colls {

Count total_count(const Blocks& blocks, int ranks) {
  Count total = blocks.counts.empty() ? blocks.count * ranks : 0;
  for (const Count count : blocks.counts) total += count;
  return total;
}

Call Call::inner(Collective collective, Buffer in, Buffer out, int inner_root) const {
  // A buffer that is left out takes the other's length, as one that MPI ignores does.
  const Bytes unit = element_size();
  const Count count = (out.size > 0 ? out.size : in.size) / unit;
  Call call = *this;
  call.nested = true;
  call.arguments.collective = collective;
  call.arguments.input = {in.space, in.address, unit, count};
  call.arguments.output = {out.space, out.address, unit, count};
  call.arguments.root = inner_root;
  call.arguments.in_place = in.space != Space::none && in.space == out.space && in.address == out.address;
  return call;
}

}  // namespace mpiemu::colls
