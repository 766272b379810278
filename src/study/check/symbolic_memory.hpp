#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "colls/steps.hpp"

namespace mpiemu::study {

// A run of bytes, known by where they came from. Its cost does not grow with its size.
struct Stretch {
  // The inputs of the ranks `first` to `last`, combined, from `offset` on.
  struct Term {
    int first;
    int last;
    Bytes offset;
    friend auto operator<=>(const Term&, const Term&) = default;
  };
  using Text = std::shared_ptr<const std::string>;

  Bytes size = 0;
  std::vector<Term> terms;  // in order of rank; none if nothing was ever written there
  Text fault;               // of the step that made it meaningless
  Text writer;              // the step that put it there

  Stretch part(Bytes offset, Bytes length) const;
};

using Stretches = std::vector<Stretch>;

// One rank's.
class SymbolicMemory {
 public:
  Stretches read(const colls::Buffer& buffer) const;
  void write(const colls::Buffer& buffer, const Stretches& data, const Stretch::Text& writer);

 private:
  void cut_at(Address address);

  std::map<Address, Stretch> stretches_;
};

// Of a commutative operation, on data of equal size.
Stretches combined(const Stretches& left, const Stretches& right, const std::string& step);

// The first byte that differs, or nothing. The two are of equal size.
std::optional<Bytes> first_difference(const Stretches& left, const Stretches& right);

}  // namespace mpiemu::study
