#pragma once

#include "study/tune/bands.hpp"

namespace mpiemu::study {

// Times the options for one collective against the library's default, each call once. All throw Error.
class Trials {
 public:
  using Option = selectors::RuleTable::Rule;

  // `tuned` is `plain` with the rules that have been found for other collectives.
  Trials(const sim::Job& plain, const sim::Job& tuned, Collective collective)
      : plain_(plain), tuned_(tuned), collective_(collective) {}

  // The default's time over the option's, on a vector or block of this size.
  double speedup(const Option& option, int ranks, Bytes size);

  // Whether it takes at most `limit` times the default's on all these sizes, in elements of any usual size, and slows
  // no collective that calls this one.
  bool is_safe(const Option& option, int ranks, Range sizes, double limit);

 private:
  struct Series {
    Collective collective;
    int ranks;
    Bytes type_size;
  };

  double seconds(const Option* option, const Series& series, Count count);
  bool holds_for(Collective collective, const Option& option, int ranks, Range sizes, double limit);
  bool holds_between(const Option& option, const Series& series, Range counts, double limit, int halvings);
  bool calls_others(Collective collective, int ranks, Bytes size) const;

  const sim::Job& plain_;
  const sim::Job& tuned_;
  Collective collective_;
  std::map<std::tuple<const Option*, Collective, int, Bytes, Count>, double> known_;
};

}  // namespace mpiemu::study
