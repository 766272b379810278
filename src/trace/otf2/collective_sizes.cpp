#include "trace/otf2/collective_sizes.hpp"

#include <algorithm>

namespace mpiemu::trace {
namespace {

// Programs' sizes are mostly round, in twos or in tens.
Bytes unround_part(Bytes size) {
  for (const Bytes factor : {2, 5}) {
    while (size % factor == 0) size /= factor;
  }
  return size;
}

// A total is one share for each of so many ranks, or for one fewer.
DerivedBlock share_of(Bytes total, int shares) {
  if (total == 0 || shares < 2) return {total};
  const int others = shares - 1;
  // Most elements have 4 or 8 bytes.
  for (const Bytes element : {4, 1}) {
    const bool fits_all = total % (shares * element) == 0, fits_others = total % (others * element) == 0;
    if (!fits_all && !fits_others) continue;
    const bool is_in_place = !fits_all || (fits_others && unround_part(total / others) < unround_part(total / shares));
    return {total / (is_in_place ? others : shares), fits_all && fits_others};
  }
  return {total / shares};
}

// One total is `ranks` times the rank's own block, and the other is the sum of all blocks.
DerivedBlock mean_block(Bytes of_own, Bytes of_all, int ranks) {
  const DerivedBlock own = share_of(of_own, ranks);
  const bool is_in_place = own.size * ranks > of_own;
  return {(of_all + (is_in_place ? own.size : 0)) / ranks, own.is_guess};
}

}  // namespace

DerivedBlock derive_block(Collective collective, Totals totals, int ranks, int me) {
  using enum Collective;
  const auto [sent, received] = totals;
  const int others = std::max(ranks - 1, 1);
  // The two ends of a message must agree that there is one.
  const Bytes least = has_equal_blocks(collective) ? 0 : 1;
  switch (collective) {
    case bcast: return {received};
    case scatter:
    case scatterv: return {std::max(received > 0 ? received : sent / others, least)};
    case gather:
    case gatherv:
    case reduce: return {std::max(sent > 0 ? sent : received / others, least)};
    case allgatherv: return mean_block(sent, received, ranks);
    case reduce_scatter: return mean_block(received, sent, ranks);
    case alltoallv:
    case alltoallw: return {sent / ranks};
    // It sends to the ranks from itself on, and receives from those up to itself.
    case scan:
      return ranks == 2 * me + 1 ? share_of(received, me + 1) : DerivedBlock{(sent - received) / (ranks - 2 * me - 1)};
    case exscan: return {(sent + received) / others};
    default: return share_of(std::max(sent, received), ranks);
  }
}

}  // namespace mpiemu::trace
