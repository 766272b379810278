#pragma once

#include <deque>
#include <map>

#include "compute/kind.hpp"

namespace mpiemu::compute {

// Sorts the program's bursts and samples into kinds.
class Kinds {
 public:
  // Of a burst that ran in the program's own code.
  void add_time(int rank, const Burst& burst, Beat beat, double first_share);
  const CallTimes& times_at(Site call) { return calls_[call].times; }

  // `is_timed` says that the rank's rhythm has given the burst its time.
  const Kind& add_sample(int rank, const Burst& burst, bool is_timed, Beat beat, std::span<const Phase> phases,
                         const Details& details, HostSpeed& host);
  // A burst of the sampled rank, which usually takes `usual` there. Returns its kind, if it has one.
  const Kind* add_trial(const Burst& burst, double usual, bool is_warm);
  void add(Kind kind);

  // The nearest kind, if there is any at that call. It stays valid.
  struct Match {
    Kind* kind = nullptr;
    bool is_close = false;
    bool is_rough = true;  // no kind takes nearly as long
  };
  Match find(const Burst& burst) const;
  // Whether far fewer blocks of code have taken about that time before that call.
  bool has_less_work(Site call, double time, double blocks) const;

  const std::deque<Kind>& all() const { return kinds_; }

 private:
  struct AtCall {
    std::vector<Kind*> kinds;
    CallTimes times;
  };

  Kind* repeated_by(int rank, const Burst& burst, Beat beat) const;
  Kind* with_same_work(const Burst& burst, double blocks, double tolerance) const;
  void settle_twins(Kind& sampled);
  void extend_footprint(Bytes footprint);
  void update(Kind& kind) const { kind.work_out_traffic(calls_.at(kind.to).times); }

  std::deque<Kind> kinds_;
  std::map<Site, AtCall> calls_;
  int footprint_bin_ = 0;  // the largest of any rank
};

}  // namespace mpiemu::compute
