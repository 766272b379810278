#include "colls/parts/folding.hpp"

namespace mpiemu::colls {

Steps fold_in(const Call& call, Fold fold, Buffer sum, Buffer incoming) {
  const int partner = call.rank ^ 1;
  if (fold.sits_out(call.rank)) {
    co_yield send(sum, partner);
  } else if (fold.is_paired(call.rank)) {
    co_yield receive(incoming, partner);
    co_yield accumulate(call, sum, incoming, partner < call.rank);
  }
}

Steps fold_in_by_halves(const Call& call, Fold fold, Buffer sum, Buffer incoming) {
  if (!fold.is_paired(call.rank)) co_return;
  const int partner = call.rank ^ 1;
  const Buffer mine = halved(sum, call.element_size(), call.rank, 2);
  const Buffer theirs = halved(sum, call.element_size(), partner, 2);
  co_yield exchange(send(theirs, partner), receive(incoming.slice(0, mine.size), partner));
  co_yield combine(incoming.slice(0, mine.size), mine);
  const Step hand_over = fold.sits_out(call.rank) ? send(mine, partner) : receive(theirs, partner);
  co_yield hand_over;
}

Steps fold_out(const Call& call, Fold fold, Buffer result) {
  if (!fold.is_paired(call.rank)) co_return;
  const Step hand_back = fold.sits_out(call.rank) ? receive(result, call.rank ^ 1) : send(result, call.rank ^ 1);
  co_yield hand_back;
}

Buffer halved(Buffer whole, Bytes element_size, int index, int distance) {
  for (int bit = 1; bit < distance; bit *= 2) {
    const Bytes lower = whole.size / element_size / 2 * element_size;
    whole = (index & bit) == 0 ? whole.slice(0, lower) : whole.slice(lower, whole.size - lower);
  }
  return whole;
}

Steps halve(const Call& call, Fold fold, Buffer sum, Buffer incoming) {
  const int me = fold.index_of(call.rank);
  for (int distance = 1; distance < fold.size(); distance *= 2) {
    const int peer = fold.rank_at(me ^ distance);
    const Buffer kept = halved(sum, call.element_size(), me, 2 * distance);
    const Buffer given = halved(sum, call.element_size(), me ^ distance, 2 * distance);
    co_yield exchange(send(given, peer), receive(incoming.slice(0, kept.size), peer));
    co_yield combine(incoming.slice(0, kept.size), kept);
  }
}

Steps serve_partnerless(const Call& call, int me, int distance, Buffer arrived) {
  const int first = me - me % distance;
  const int served = call.size - first - distance;  // ranks of this half that had a partner
  if ((me & distance) != 0 || served <= 0 || served >= distance) co_return;
  for (int step = distance / 2; step > 0; step /= 2) {
    const int peer = me ^ step;
    const int end_of_served = me - me % (2 * step) + served;
    if (peer > me && me < end_of_served && peer >= end_of_served) {
      co_yield send(arrived, wrap(peer + call.root(), call.size));
    } else if (peer < me && peer < end_of_served && me >= end_of_served) {
      co_yield receive(arrived, wrap(peer + call.root(), call.size));
    }
  }
}

}  // namespace mpiemu::colls
