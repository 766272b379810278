#include "colls/parts/teams.hpp"

#include <algorithm>

namespace mpiemu::colls {
namespace {

int swapped(int number, int first) {
  if (number == first) return 0;
  return number == 0 ? first : number;
}

int place_in(const std::vector<int>& ranks, int rank) {
  return static_cast<int>(std::ranges::lower_bound(ranks, rank) - ranks.begin());
}

}  // namespace

Team my_node(const Call& call) {
  const int node = call.shape->node_of(call.rank);
  const std::vector<int>& ranks = call.shape->ranks_on(node);
  const int leader = call.shape->node_of(call.root()) == node ? place_in(ranks, call.root()) : 0;
  return {swapped(place_in(ranks, call.rank), leader), static_cast<int>(ranks.size()),
          [&ranks, leader](int number) { return ranks[swapped(number, leader)]; }};
}

Team node_leaders(const Call& call) {
  const Shape* shape = call.shape;
  const int root = call.root();
  const int first = shape->node_of(root);
  const auto leader = [=](int number) { return number == 0 ? root : shape->ranks_on(swapped(number, first)).front(); };
  const int mine = swapped(shape->node_of(call.rank), first);
  return {leader(mine) == call.rank ? mine : -1, shape->nodes(), leader};
}

Team root_first(const Call& call) {
  const int root = call.root();
  return {swapped(call.rank, root), call.size, [root](int number) { return swapped(number, root); }};
}

Steps among(Team team, Call call, std::string_view algorithm, Parameters parameters) {
  if (!team.has_me()) co_return;
  call.rank = team.rank;
  call.size = team.size;
  call.shape = nullptr;
  call.nested = true;
  Steps steps = algorithm.empty() ? call.select() : run(algorithm, call, parameters);
  while (const Step* next = steps.next()) {
    Step step = *next;
    step.to = team.member(step.to);
    step.from = team.member(step.from);
    co_yield step;
  }
}

Steps in_hardware(Steps steps) {
  while (const Step* next = steps.next()) {
    Step step = *next;
    step.in_hardware = true;
    co_yield step;
  }
}

}  // namespace mpiemu::colls
