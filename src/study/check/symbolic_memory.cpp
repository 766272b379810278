#include "study/check/symbolic_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mpiemu::study {
namespace {

// Cuts both wherever either has an edge.
template <typename Visit>
void side_by_side(const Stretches& left, const Stretches& right, Visit visit) {
  Bytes in_left = 0, in_right = 0;
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end();) {
    const Bytes length = std::min(a->size - in_left, b->size - in_right);
    visit(a->part(in_left, length), b->part(in_right, length));
    if ((in_left += length) == a->size) std::tie(a, in_left) = std::pair(a + 1, 0);
    if ((in_right += length) == b->size) std::tie(b, in_right) = std::pair(b + 1, 0);
  }
}

Stretch sum_of(const Stretch& left, const Stretch& right, const std::string& step) {
  const auto spoilt = [&](const std::string& how) {
    return Stretch{left.size, {}, std::make_shared<const std::string>(step + ' ' + how)};
  };
  if (left.fault || right.fault) return left.fault ? left : right;
  if (left.terms.empty() || right.terms.empty()) return spoilt("takes in memory that holds no data yet");
  std::vector<Stretch::Term> terms;
  std::ranges::merge(left.terms, right.terms, std::back_inserter(terms));
  Stretch sum{left.size};
  for (const Stretch::Term& term : terms) {
    if (term.offset != terms.front().offset) return spoilt("joins different parts of the vector");
    if (sum.terms.empty() || term.first > sum.terms.back().last + 1) {
      sum.terms.push_back(term);
    } else if (term.first <= sum.terms.back().last) {
      return spoilt(fmt::format("counts the data of rank {} twice", term.first));
    } else {
      sum.terms.back().last = term.last;
    }
  }
  return sum;
}

}  // namespace

Stretch Stretch::part(Bytes offset, Bytes length) const {
  Stretch piece = *this;
  piece.size = length;
  for (Term& term : piece.terms) term.offset += offset;
  return piece;
}

Stretches SymbolicMemory::read(const colls::Buffer& buffer) const {
  Stretches data;
  const Address end = buffer.address + buffer.size;
  auto next = buffer.space == Space::none ? stretches_.end() : stretches_.upper_bound(buffer.address);
  if (buffer.space != Space::none && next != stretches_.begin()) --next;
  Address at = buffer.address;
  for (; next != stretches_.end() && next->first < end; ++next) {
    const Address from = std::max(at, next->first), to = std::min(end, next->first + next->second.size);
    if (to <= from) continue;
    if (from > at) data.push_back({static_cast<Bytes>(from - at)});
    data.push_back(next->second.part(static_cast<Bytes>(from - next->first), static_cast<Bytes>(to - from)));
    at = to;
  }
  if (at < end) data.push_back({static_cast<Bytes>(end - at)});
  return data;
}

void SymbolicMemory::cut_at(Address address) {
  auto found = stretches_.lower_bound(address);
  if (found == stretches_.begin()) return;
  Stretch& before = (--found)->second;
  const auto kept = static_cast<Bytes>(address - found->first);
  if (kept >= before.size) return;
  stretches_[address] = before.part(kept, before.size - kept);
  before.size = kept;
}

void SymbolicMemory::write(const colls::Buffer& buffer, const Stretches& data, const Stretch::Text& writer) {
  if (buffer.space == Space::none) return;
  Address at = buffer.address;
  for (const Stretch& stretch : data) {
    cut_at(at);
    cut_at(at + stretch.size);
    stretches_.erase(stretches_.lower_bound(at), stretches_.lower_bound(at + stretch.size));
    (stretches_[at] = stretch).writer = writer;
    at += stretch.size;
  }
}

Stretches combined(const Stretches& left, const Stretches& right, const std::string& step) {
  Stretches sums;
  side_by_side(left, right, [&](const Stretch& a, const Stretch& b) { sums.push_back(sum_of(a, b, step)); });
  return sums;
}

std::optional<Bytes> first_difference(const Stretches& left, const Stretches& right) {
  std::optional<Bytes> first;
  Bytes at = 0;
  side_by_side(left, right, [&](const Stretch& a, const Stretch& b) {
    if (!first && a.terms != b.terms) first = at;
    at += a.size;
  });
  return first;
}

}  // namespace mpiemu::study
