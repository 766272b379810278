// Puts a barrier before or after every nth of the collectives that let a rank run ahead, as Open MPI's coll/sync does.

#include "selectors/components/components.hpp"

namespace mpiemu::selectors {
namespace {

class Sync final : public Module {
 public:
  Sync(int ranks, Count before, Count after) : calls_(ranks), before_(before), after_(after) {}

  bool serves(Function function) const override {
    using enum Collective;
    for (const Collective one_way : {bcast, exscan, gather, gatherv, reduce, reduce_scatter, scan, scatter, scatterv}) {
      if (function.collective == one_way) return function.blocking;
    }
    return false;
  }

  colls::Steps run(const colls::Call& call) override { return call.nested ? pass_down(call) : counted(call); }

 private:
  colls::Steps counted(const colls::Call& call) {
    const Count nth = ++calls_[call.rank];
    const colls::Call barrier{{.collective = Collective::barrier}, call.rank, call.size, call.shape, call.dispatcher};
    if (before_ > 0 && nth % before_ == 0) co_yield barrier.select();
    co_yield pass_down(call);
    if (after_ > 0 && nth % after_ == 0) co_yield barrier.select();
  }

  std::vector<Count> calls_;  // by rank
  Count before_;
  Count after_;
};

}  // namespace

void add_sync(Setup& setup) {
  const Count before = setup.mca.number("coll_sync_barrier_before", 0);
  const Count after = setup.mca.number("coll_sync_barrier_after", 0);
  if (before == 0 && after == 0) return;
  setup.components.push_back(
      {"sync", 50, [=](const colls::Shape& shape) { return std::make_unique<Sync>(shape.size(), before, after); }});
}

}  // namespace mpiemu::selectors
