// Reduce to rank 0 and scatter from there. Cost: those of the two. It keeps the ranks' order if the reduction does.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps reduce_and_scatter(const Call& call, bool selects) {
  const bool uneven = call.arguments.collective == Collective::reduce_scatter;
  const Buffer mine = call.inputs(0, call.size);
  const Scratch sum(call, call.rank == 0 ? mine.size : 0);
  const Call reduce = call.inner(Collective::reduce, mine, sum);
  Call scatter = call;
  scatter.nested = true;
  scatter.arguments.collective = uneven ? Collective::scatterv : Collective::scatter;
  scatter.arguments.input.space = sum.space;
  scatter.arguments.input.address = sum.address;
  scatter.arguments.in_place = false;
  if (selects) {
    co_yield reduce.select();
    co_yield scatter.select();
  } else {
    const std::string_view all_at_once = uneven ? "direct" : "linear_nb";
    co_yield run("nbc_binomial", reduce);
    co_yield run(all_at_once, scatter);
  }
}

Steps selecting(const Call& call, Parameters) { return reduce_and_scatter(call, true); }
// What Open MPI's non-blocking calls do.
Steps binomial(const Call& call, Parameters) { return reduce_and_scatter(call, false); }

const Register registration{{Collective::reduce_scatter, "non-overlapping", 1, selecting},
                            {Collective::reduce_scatter, "binomial", 0, binomial},
                            {Collective::reduce_scatter_block, "basic_linear", 1, selecting},
                            {Collective::reduce_scatter_block, "binomial", 0, binomial}};

}  // namespace
}  // namespace mpiemu::colls
