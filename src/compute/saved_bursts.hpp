#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/function.hpp"
#include "compute/kinds.hpp"
#include "compute/origin.hpp"

namespace mpiemu::compute {

// The burst before each call of each rank, so that other runs can use the same and be free of the host's noise. On
// another machine a rank polls more or less often, so polls are matched loosely and all other calls in order.
class SavedBursts {
 public:
  // What a file says of its run as a whole. One of the first version says nothing.
  struct Heading {
    Origin origin;
    double core_rate = 0;    // the host's
    double uncertainty = 0;  // of the times, as a share
    std::vector<Kind> kinds;
    std::map<int, double> starts;  // by rank, if it computed before it loaded MPI
  };

  explicit SavedBursts(int ranks) : ranks_(ranks) {}
  // Throws Error unless the file holds the bursts of this many ranks.
  SavedBursts(const std::string& path, int ranks);
  std::string text() const;

  // A null function stands for a call that is not MPI's, such as reading a clock. `unfiltered` is what the meter read.
  void add(int rank, const ApiFunction* function, const Burst& burst, double unfiltered);

  // The saved burst that stands for one which has just run, or nothing if the rank has left the saved course.
  std::optional<Burst> take(int rank, const ApiFunction* function, const Burst& live);

  // Gives each burst the time that most runs agree on. The others are of the same program and input.
  void combine(std::span<const SavedBursts> others);

  Heading heading;

 private:
  struct Entry {
    int name = 0;
    float time = 0;
    float unfiltered = 0;
    Site from = 0;
    Site to = 0;
    float page_faults = 0;
    float threads = 1;
    float opening = Burst::unknown_opening;
  };
  struct Rank {
    std::vector<Entry> bursts;
    std::size_t next = 0;
    double advanced = 0;  // time given to polls that the file does not have
    bool has_strayed = false;
  };

  int name_of(const ApiFunction* function);
  int name_of(const std::string& name);
  bool fits(const Entry& entry, int name, const Burst& live) const;
  static Burst extra_poll(Rank& rank, int name, Burst live);
  // Where the calls that vary end, from `first` on.
  std::size_t end_of_stretch(const Rank& rank, std::size_t first) const;

  std::vector<Rank> ranks_;
  std::vector<std::string> names_;
  std::vector<bool> varies_;            // by name
  std::vector<int> names_by_function_;  // -1 until it is met
};

}  // namespace mpiemu::compute
