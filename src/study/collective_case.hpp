#pragma once

#include <functional>

#include "selectors/selection.hpp"
#include "sim/job.hpp"

namespace mpiemu::study {

// Told after each simulation how many are done, and of how many.
using OnProgress = std::function<void(std::size_t done, std::size_t total)>;

// One collective call without a program or data.
struct CollectiveCase {
  selectors::Function function;
  Count count = 1;            // elements in the vector, or in each rank's block
  std::vector<Count> counts;  // instead, where blocks may differ: each rank's, or what each rank is sent
  Bytes type_size = 1;
  int root = 0;
  bool commutative = true;
  bool in_place = false;

  // A vector or block of this size, in elements of 4 bytes where they fit.
  static CollectiveCase of_size(selectors::Function function, Bytes bytes);
};

// The arguments with which each rank makes the call.
class CaseArguments {
 public:
  // Throws Error if the case does not fit this many ranks.
  CaseArguments(CollectiveCase call, int ranks);

  // They stay valid as long as this object.
  CollectiveArguments of_rank(int rank) { return of_rank(rank, case_.root); }
  CollectiveArguments of_rank(int rank, int root);

 private:
  struct Layout {
    std::vector<Count> counts;
    std::vector<Count> offsets;
  };
  Blocks blocks_in(const Layout& layout) const;
  static Layout lay_out(std::vector<Count> counts);

  CollectiveCase case_;
  int ranks_;
  Layout by_rank_;
  std::map<Count, Layout> all_equal_to_;
};

// The job's selector, on a communicator of all its ranks.
struct CaseSelection {
  // Throws Error.
  explicit CaseSelection(const sim::Job& job) : CaseSelection(job, sim::machine_for(job)) {}

  colls::Call call(const CollectiveArguments& arguments, int rank) const {
    return {arguments, rank, shape.size(), &shape, stack.get()};
  }

  colls::Shape shape;
  std::string selector;
  selectors::Selection selection;
  std::unique_ptr<selectors::Stack> stack;

 private:
  CaseSelection(const sim::Job& job, const platform::Machine& machine);
};

struct CaseChoice {
  const colls::Algorithm* algorithm = nullptr;
  const colls::Algorithm* effective = nullptr;  // after fallbacks
  colls::Parameters parameters;
  std::string selector;
  std::string reason;
  std::string fallback_reason;

  // Such as "pipeline,segsize=8192": what runs, as --algorithm takes it.
  std::string text() const;
};

// What the job's selector chooses on the job's machine. Throws Error.
CaseChoice choose_algorithm(const sim::Job& job, const CollectiveCase& call);

// From when all ranks enter the call together until the last has left it. Throws Error.
Time time_collective(sim::Job job, const CollectiveCase& call);

}  // namespace mpiemu::study
