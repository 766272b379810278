#pragma once

#include <string>
#include <vector>

#include "base/function.hpp"
#include "base/units.hpp"

namespace mpiemu::compute {

// The host's compute time before each call of each rank, so that other runs can use the same and be free of its noise.
// On another machine a rank polls more or less often, so polls are matched loosely and all other calls in order.
class SavedBursts {
 public:
  explicit SavedBursts(int ranks) : ranks_(ranks) {}
  // Throws Error unless the file is a log of this many ranks.
  SavedBursts(const std::string& path, int ranks);

  // A null function stands for a call that is not MPI's, such as reading a clock. Times are in picoseconds.
  void add(int rank, const ApiFunction* function, double time);
  double take(int rank, const ApiFunction* function);

  // How many calls were not those that the log has.
  Count strays() const { return strays_; }
  std::string text() const;

 private:
  struct Entry {
    float time;
    int name;
  };
  struct Rank {
    std::vector<Entry> bursts;
    std::size_t next = 0;
  };

  int name_of(const ApiFunction* function);
  int name_of(const std::string& name);

  std::vector<Rank> ranks_;
  std::vector<std::string> names_;
  std::vector<bool> varies_;            // by name
  std::vector<int> names_by_function_;  // -1 until it is met
  Count strays_ = 0;
};

}  // namespace mpiemu::compute
