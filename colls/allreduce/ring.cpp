// Ring: cut the vector into p blocks. Each goes once round the ring to be reduced, and once more to be shared.
// Cost: 2 (p - 1) * latency + 2 * vector / bandwidth. Best for long vectors on few ranks.
// The segmented ring reduces the blocks in several phases, to bound the size of a message.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps ring_in_phases(const Call& call, Count phases) {
  const auto [me, p] = call.position();
  const int left = wrap(me - 1, p);
  const int right = wrap(me + 1, p);
  const Parts blocks(call.output(), call.element_size(), p);
  const Bytes longest = Parts(blocks[0], call.element_size(), phases)[0].size;
  const Scratch incoming(call, 2 * longest);
  co_yield copy(call.input(), call.output());

  for (Count phase = 0; phase < phases; ++phase) {
    const auto piece = [&](int round) {
      return Parts(blocks[wrap(call.rank - round, call.size)], call.element_size(), phases)[phase];
    };
    const auto landing = [&](int round) { return incoming.slice(round % 2 * longest, piece(round).size); };
    co_yield start(receive(landing(1), left), 1);
    for (int round = 1; round < p; ++round) {
      co_yield send(piece(round - 1), right);
      if (round + 1 < p) co_yield start(receive(landing(round + 1), left), (round + 1) % 2);
      co_yield wait(round % 2);
      co_yield combine(landing(round), piece(round));
    }
  }
  for (int round = 0; round < p - 1; ++round) {
    co_yield exchange(send(blocks[wrap(me + 1 - round, p)], right), receive(blocks[wrap(me - round, p)], left));
  }
}

// The elements in one phase of all the blocks.
Count phase_count(const Call& call, Parameters parameters) {
  return call.size * segment_length(call.output().size, call.element_size(), parameters.segsize) / call.element_size();
}

Steps ring(const Call& call, Parameters) { return ring_in_phases(call, 1); }

Steps segmented_ring(const Call& call, Parameters parameters) {
  const Count each = phase_count(call, parameters);
  const Count rest = call.count() % each;
  return ring_in_phases(call, call.count() / each + (rest >= call.size && rest > each / 2 ? 1 : 0));
}

constexpr Restriction under_one_phase{
    [](const Call& call, Parameters parameters) { return call.count() < phase_count(call, parameters); },
    "the vector has less than a segment for each rank"};

const Register registration{
    {Collective::allreduce,
     "ring",
     4,
     ring,
     {{fewer_elements_than_ranks, "recursive_doubling"}, {non_commutative, "recursive_doubling"}}},
    {Collective::allreduce,
     "segmented_ring",
     5,
     segmented_ring,
     {{under_one_phase, "ring"}, {non_commutative, "recursive_doubling"}},
     Takes::segsize}};

}  // namespace
}  // namespace mpiemu::colls
