// Two ranks swap their blocks. Cost: latency + block / bandwidth.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps two_proc(const Call& call, Parameters) {
  const int peer = call.rank ^ 1;
  co_yield exchange(send(call.input(), peer), receive(call.output(peer), peer));
  co_yield copy(call.input(), call.output(call.rank));
}

const Register registration{{Collective::allgather, "two_proc", 6, two_proc, {{not_two_ranks}}},
                            {Collective::allgatherv, "two_proc", 5, two_proc, {{not_two_ranks}}}};

}  // namespace
}  // namespace mpiemu::colls
