#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <set>
#include <utility>

#include "tests/network/testbed.hpp"

namespace mpiemu::network {
namespace {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;
using testing::_;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Pair;
using testing::SizeIs;

using Traffic = std::vector<std::pair<int, int>>;

Traffic all_pairs(int nodes) {
  Traffic pairs;
  for (int from = 0; from < nodes; ++from) {
    for (int to = 0; to < nodes; ++to) {
      if (from != to) pairs.emplace_back(from, to);
    }
  }
  return pairs;
}

Traffic shift(int nodes, int by) {
  Traffic pairs;
  for (int from = 0; from < nodes; ++from) pairs.emplace_back(from, (from + by) % nodes);
  return pairs;
}

// How many routes cross each link that has `part` in its name.
std::map<std::string, int> routes_on(Testbed& bed, const Traffic& traffic, const std::string& part = "") {
  std::map<std::string, int> routes;
  for (const auto& [from, to] : traffic) {
    for (const std::string& link : bed.route({from}, {to})) {
      if (link.find(part) != std::string::npos) ++routes[link];
    }
  }
  return routes;
}

// What a link's name says that it joins.
template <typename Place>
struct Ends {
  Place from;
  Place to;
};

// The links between the switches of the two nodes.
Names between_switches(Testbed& bed, int from, int to) {
  const Names route = bed.route({from}, {to});
  EXPECT_EQ(route.at(0), fmt::format("node-{} up", from));
  EXPECT_EQ(route.back(), fmt::format("node-{} down", to));
  return route.size() < 2 ? Names{} : Names(route.begin() + 1, route.end() - 1);
}

// The other tests know links by their names, which would hide contention if two links had one name.
TEST(Routes, NoTwoLinksHaveOneName) {
  for (const Shape& shape :
       {Shape{platform::Torus{{2, 3, 4}, {true, false, true}}}, Shape{platform::FatTree{{{4, 2}, {3, 3}, {2, 0}}}},
        Shape{platform::Dragonfly{4, 3, 2, 2, link_rate, link_latency}}}) {
    engine::EventQueue events;
    const platform::Platform platform = platform_of(24, shape);
    const auto network = make_network(events, platform, Mode::hybrid);
    for (const auto& [from, to] : all_pairs(24)) network->observe({.from = {from}, .to = {to}, .bytes = 1});
    const std::vector<LinkUse> used = network->busiest_links(10'000);
    std::set<std::string> names;
    for (const LinkUse& link : used) names.insert(link.name);
    EXPECT_GT(used.size(), 48);
    EXPECT_EQ(names.size(), used.size());
  }
}

// A torus routes in order of dimension, the short way round. The last dimension varies fastest in a node's number.

using Position = std::vector<int>;

std::vector<Position> positions_in(const platform::Torus& torus) {
  std::vector<Position> positions{{}};
  for (const int size : torus.dimensions) {
    std::vector<Position> longer;
    for (const Position& start : positions) {
      for (int coordinate = 0; coordinate < size; ++coordinate) longer.emplace_back(start).push_back(coordinate);
    }
    positions = longer;
  }
  return positions;
}

int distance_in(const platform::Torus& torus, const Position& from, const Position& to) {
  int hops = 0;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    const int straight = std::abs(to[axis] - from[axis]);
    hops += torus.wraps[axis] ? std::min(straight, torus.dimensions[axis] - straight) : straight;
  }
  return hops;
}

void expect_shortest_walk(const platform::Torus& torus, const Names& route, Position at, const Position& goal) {
  EXPECT_THAT(route, SizeIs(distance_in(torus, at, goal)));
  int last_axis = 0;
  for (const std::string& link : route) {
    ASSERT_THAT(link, testing::StartsWith(fmt::format("({}) ", fmt::join(at, ","))));
    const int axis = link[link.size() - 2] - 'A';
    ASSERT_GE(axis, std::exchange(last_axis, axis)) << link;
    at.at(axis) += link.back() == '+' ? 1 : -1;
    const int size = torus.dimensions[axis];
    if (torus.wraps[axis]) at[axis] = (at[axis] + size) % size;
  }
  EXPECT_EQ(at, goal);
}

TEST(TorusRoutes, CorrectOneDimensionAfterAnotherTheShortWayRound) {
  Testbed bed(platform_of(60, platform::Torus{{3, 4, 5}, {true, true, true}}));
  EXPECT_THAT(bed.route({0}, {1}), ElementsAre("(0,0,0) C+"));
  EXPECT_THAT(bed.route({0}, {27}), ElementsAre("(0,0,0) A+", "(1,0,0) B+", "(1,1,0) C+", "(1,1,1) C+"));
  EXPECT_THAT(bed.route({27}, {0}), ElementsAre("(1,1,2) A-", "(0,1,2) B-", "(0,0,2) C-", "(0,0,1) C-"));
  EXPECT_THAT(bed.route({0}, {58}), ElementsAre("(0,0,0) A-", "(2,0,0) B-", "(2,3,0) C-", "(2,3,4) C-"));
  EXPECT_THAT(bed.route({58}, {0}), ElementsAre("(2,3,3) A+", "(0,3,3) B+", "(0,0,3) C+", "(0,0,4) C+"));
}

TEST(TorusRoutes, GoRoundOnlyTheDimensionsThatWrap) {
  Testbed bed(platform_of(16, platform::Torus{{4, 4}, {false, true}}));
  EXPECT_THAT(bed.route({0}, {15}), ElementsAre("(0,0) A+", "(1,0) A+", "(2,0) A+", "(3,0) B-"));
  EXPECT_THAT(bed.route({15}, {0}), ElementsAre("(3,3) A-", "(2,3) A-", "(1,3) A-", "(0,3) B+"));
}

TEST(TorusRoutes, GoHalfWayRoundUpwardsFromEvenCoordinatesAndDownwardsFromOdd) {
  Testbed bed(platform_of(12, platform::Torus{{4, 3}, {true, true}}));
  EXPECT_THAT(bed.route({0}, {6}), ElementsAre("(0,0) A+", "(1,0) A+"));
  EXPECT_THAT(bed.route({1}, {7}), ElementsAre("(0,1) A+", "(1,1) A+"));
  EXPECT_THAT(bed.route({3}, {9}), ElementsAre("(1,0) A-", "(0,0) A-"));
  EXPECT_THAT(bed.route({6}, {0}), ElementsAre("(2,0) A+", "(3,0) A+"));
}

TEST(TorusRoutes, AreShortestWalksInOrderOfDimension) {
  for (const platform::Torus& torus : {platform::Torus{{3, 4, 5}, {true, true, true}},
                                       {{3, 4, 5}, {false, false, false}},
                                       {{6, 5}, {true, false}},
                                       {{2, 1, 4, 2, 2}, {true, true, true, false, true}}}) {
    const std::vector<Position> positions = positions_in(torus);
    const int nodes = static_cast<int>(positions.size());
    Testbed bed(platform_of(nodes, torus));
    for (const auto& [from, to] : all_pairs(nodes)) {
      expect_shortest_walk(torus, bed.route({from}, {to}), positions[from], positions[to]);
      ASSERT_FALSE(HasFailure()) << fmt::format("{} to {} in {}", from, to, fmt::join(torus.dimensions, "x"));
    }
  }
}

TEST(TorusRoutes, PassThroughPositionsThatTheJobDoesNotUse) {
  Testbed bed(platform_of(5, platform::Torus{{2, 4}, {false, false}}));
  EXPECT_THAT(bed.route({2}, {4}), ElementsAre("(0,2) A+", "(1,2) B-", "(1,1) B-"));
}

// Of n nodes, on a ring of k that 4 divides, each link carries n k / 8 routes.
TEST(TorusRoutes, SpreadAllToAllEvenlyOverEachDimension) {
  Testbed bed(platform_of(32, platform::Torus{{4, 8}, {true, true}}));
  EXPECT_THAT(routes_on(bed, all_pairs(32), "A"), AllOf(SizeIs(64), Each(Pair(_, 32 * 4 / 8))));
  EXPECT_THAT(routes_on(bed, all_pairs(32), "B"), AllOf(SizeIs(64), Each(Pair(_, 32 * 8 / 8))));
}

// A link carries the routes from every node behind it to every node ahead.
TEST(TorusRoutes, CrowdTheMiddleOfAMesh) {
  constexpr int nodes = 7;
  Testbed bed(platform_of(nodes, platform::Torus{{nodes}, {false}}));
  std::map<std::string, int> expected;
  for (int left = 1; left < nodes; ++left)
    expected[fmt::format("({}) A+", left - 1)] = expected[fmt::format("({}) A-", left)] = left * (nodes - left);
  EXPECT_EQ(routes_on(bed, all_pairs(nodes)), expected);
}

// A fat tree routes up as far as needed, by the cable whose number is the destination's modulo the subtree's cables.

// The tree wired switch by switch. A subtree's cables are dealt in turn to its top switches, and each leads to the
// switch of its own number at the top of the subtree above.
class WiredTree {
 public:
  using Switch = std::array<int, 3>;  // level, subtree, and number among that subtree's top switches

  WiredTree(const platform::FatTree& tree, int nodes) {
    for (int node = 0; node < nodes; ++node) subtrees_.push_back({node / tree.levels[0].down});
    int tops = 1;
    for (int level = 1; level < std::ssize(tree.levels); ++level) {
      const int cables = tops * tree.levels[level - 1].up;
      for (std::vector<int>& above : subtrees_) {
        const int subtree = above.back();
        above.push_back(subtree / tree.levels[level].down);
        for (int cable = 0; cable < cables; ++cable) {
          const Switch lower{level, subtree, cable % tops};
          const Switch upper{level + 1, above.back(), cable};
          const std::string name = fmt::format("level {} subtree {} cable {}", level, subtree, cable);
          links_[name + " up"] = {lower, upper};
          links_[name + " down"] = {upper, lower};
        }
      }
      tops = cables;
    }
  }

  Switch leaf_of(int node) const { return {1, subtrees_[node][0], 0}; }
  const Ends<Switch>& ends_of(const std::string& link) const { return links_.at(link); }
  auto levels_apart(int a, int b) const {
    return std::ranges::mismatch(subtrees_[a], subtrees_[b], std::not_equal_to{}).in1 - subtrees_[a].begin();
  }

 private:
  std::vector<std::vector<int>> subtrees_;  // that hold each node, from its leaf up
  std::map<std::string, Ends<Switch>> links_;
};

const platform::FatTree full_two_levels{{{4, 4}, {6, 0}}};
const platform::FatTree full_three_levels{{{4, 4}, {3, 3}, {3, 0}}};
const platform::FatTree thin_two_levels{{{6, 2}, {4, 0}}};
const platform::FatTree thin_three_levels{{{4, 2}, {4, 2}, {3, 0}}};

TEST(FatTreeRoutes, CrossTheSpineThatTheDestinationChooses) {
  Testbed bed(platform_of(24, full_two_levels));
  EXPECT_THAT(bed.route({1}, {3}), ElementsAre("node-1 up", "node-3 down"));
  EXPECT_THAT(bed.route({3}, {4}), ElementsAre("node-3 up", "level 1 subtree 0 cable 0 up",
                                               "level 1 subtree 1 cable 0 down", "node-4 down"));
  EXPECT_THAT(bed.route({4}, {3}), ElementsAre("node-4 up", "level 1 subtree 1 cable 3 up",
                                               "level 1 subtree 0 cable 3 down", "node-3 down"));
}

TEST(FatTreeRoutes, ClimbToTheThirdLevelOnlyBetweenPods) {
  Testbed bed(platform_of(36, full_three_levels));
  EXPECT_THAT(between_switches(bed, 0, 11),
              ElementsAre("level 1 subtree 0 cable 3 up", "level 1 subtree 2 cable 3 down"));
  EXPECT_THAT(between_switches(bed, 5, 34),
              ElementsAre("level 1 subtree 1 cable 2 up", "level 2 subtree 0 cable 10 up",
                          "level 2 subtree 2 cable 10 down", "level 1 subtree 8 cable 2 down"));
}

TEST(FatTreeRoutes, ShareTheFewerCablesOfAnOversubscribedTree) {
  Testbed bed(platform_of(48, thin_three_levels));
  for (const int to : {19, 23}) {
    EXPECT_THAT(
        between_switches(bed, 42, to),
        ElementsAre("level 1 subtree 10 cable 1 up", "level 2 subtree 2 cable 3 up", "level 2 subtree 1 cable 3 down",
                    to == 19 ? "level 1 subtree 4 cable 1 down" : "level 1 subtree 5 cable 1 down"));
  }
}

TEST(FatTreeRoutes, AreShortestWalksFromLeafToLeaf) {
  const platform::FatTree uneven{{{5, 3}, {3, 2}, {3, 0}}};
  for (const auto& [tree, nodes] : {std::pair(full_two_levels, 24),
                                    {full_three_levels, 36},
                                    {full_three_levels, 12},
                                    {thin_two_levels, 24},
                                    {thin_three_levels, 48},
                                    {uneven, 37}}) {
    const WiredTree wired(tree, nodes);
    Testbed bed(platform_of(nodes, tree));
    for (const auto& [from, to] : all_pairs(nodes)) {
      SCOPED_TRACE(fmt::format("{} to {} of {}", from, to, nodes));
      const Names route = between_switches(bed, from, to);
      ASSERT_THAT(route, SizeIs(2 * wired.levels_apart(from, to)));
      WiredTree::Switch at = wired.leaf_of(from);
      for (const std::string& link : route) {
        ASSERT_EQ(wired.ends_of(link).from, at) << link;
        at = wired.ends_of(link).to;
      }
      ASSERT_EQ(at, wired.leaf_of(to));
    }
  }
}

TEST(FatTreeRoutes, CarryEveryShiftOfAFullTreeWithoutContention) {
  for (const auto& [tree, nodes] : {std::pair(full_two_levels, 24), {full_three_levels, 36}}) {
    Testbed bed(platform_of(nodes, tree));
    for (int by = 1; by < nodes; ++by) EXPECT_THAT(routes_on(bed, shift(nodes, by)), Each(Pair(_, 1))) << by;
  }
}

// When every route leaves its subtree, each cable carries the subtree's nodes over its cables.
TEST(FatTreeRoutes, LoadEveryCableByTheOversubscription) {
  Testbed two(platform_of(24, thin_two_levels));
  EXPECT_THAT(routes_on(two, shift(24, 7), "level 1"), AllOf(SizeIs(4 * 2 * 2), Each(Pair(_, 6 / 2))));
  Testbed three(platform_of(48, thin_three_levels));
  EXPECT_THAT(routes_on(three, shift(48, 17), "level 1"), AllOf(SizeIs(12 * 2 * 2), Each(Pair(_, 4 / 2))));
  EXPECT_THAT(routes_on(three, shift(48, 17), "level 2"), AllOf(SizeIs(3 * 4 * 2), Each(Pair(_, 16 / 4))));
}

TEST(FatTreeRoutes, ToOneNodeAllComeDownOneWay) {
  Testbed bed(platform_of(36, full_three_levels));
  Traffic gather;
  for (int from = 0; from < 35; ++from) gather.emplace_back(from, 35);
  EXPECT_THAT(routes_on(bed, gather, "down"),
              ElementsAre(Pair("level 1 subtree 8 cable 3 down", 36 - 4),
                          Pair("level 2 subtree 2 cable 11 down", 36 - 12), Pair("node-35 down", 36 - 1)));
}

// Of 8 ports at 3 to 1, a leaf has 6 for nodes and 2 for cables.
TEST(FatTreeRoutes, FollowAPlatformsRadixAndOversubscription) {
  const platform::MachineRequest request{.overrides = {"network.radix=8", "network.oversubscription=3"}, .nodes = 24};
  Testbed bed(platform::make_machine(request, read_simgrid_hosts).platform);
  EXPECT_THAT(routes_on(bed, shift(24, 6), "level"), AllOf(SizeIs(4 * 2 * 2), Each(Pair(_, 3))));
}

auto has_figures(Rate bandwidth, Time latency) {
  return AllOf(testing::Field(&Hop::bandwidth, bandwidth), testing::Field(&Hop::latency, latency));
}

TEST(FatTreeRoutes, HaveTheSwitchBandwidthBetweenSwitches) {
  platform::Platform platform = platform_of(36, full_three_levels);
  platform.network.switch_bandwidth = Rate{40e9};
  const auto outer = has_figures(link_rate, link_latency);
  const auto inner = has_figures(Rate{40e9}, link_latency);
  EXPECT_THAT(Testbed(platform).hops({0}, {35}), ElementsAre(outer, inner, inner, inner, inner, outer));
}

// A dragonfly routes over one global cable, which the destination chooses, and over a local link on either side of it
// unless the cable is at that node's router.

// The dragonfly wired router by router. Each group deals its cables to its routers in turn, by the group they lead to.
class WiredDragonfly {
 public:
  using Router = std::pair<int, int>;  // group, and number within it

  explicit WiredDragonfly(const platform::Dragonfly& fly) {
    for (int group = 0; group < fly.groups; ++group) {
      for (int router = 0; router < fly.routers_per_group; ++router) {
        routers_.insert(routers_.end(), fly.nodes_per_router, {group, router});
        for (int other = 0; other < fly.routers_per_group; ++other) {
          if (other == router) continue;
          links_[fmt::format("group {} router {} to {}", group, router, other)] = {{group, router}, {group, other}};
        }
      }
      for (int other = 0, dealt = 0; other < fly.groups; ++other) {
        for (int cable = 0; cable < fly.links_between_groups && other != group; ++cable) {
          const Router holder{group, dealt++ % fly.routers_per_group};
          links_[global(group, other, cable)].from = links_[global(other, group, cable)].to = holder;
        }
      }
    }
  }

  static std::string global(int from, int to, int cable) {
    return fmt::format("group {} to {} cable {}", from, to, cable);
  }
  int nodes() const { return static_cast<int>(routers_.size()); }
  Router router_of(int node) const { return routers_[node]; }
  const Ends<Router>& ends_of(const std::string& link) const { return links_.at(link); }

 private:
  std::vector<Router> routers_;  // by node
  std::map<std::string, Ends<Router>> links_;
};

platform::Dragonfly dragonfly(int groups, int routers, int nodes, int cables) {
  return {groups, routers, nodes, cables, link_rate, link_latency};
}

// Router r of a group holds its cable to the r-th of the other groups.
TEST(DragonflyRoutes, TakeALocalLinkOnlyWhereTheCableIsAtAnotherRouter) {
  Testbed bed(platform_of(24, dragonfly(4, 3, 2, 1)));
  EXPECT_THAT(bed.route({0}, {1}), ElementsAre("node-0 up", "node-1 down"));
  EXPECT_THAT(between_switches(bed, 11, 6), ElementsAre("group 1 router 2 to 0"));
  EXPECT_THAT(between_switches(bed, 0, 6), ElementsAre("group 0 to 1 cable 0"));
  EXPECT_THAT(between_switches(bed, 0, 18), ElementsAre("group 0 router 0 to 2", "group 0 to 3 cable 0"));
  EXPECT_THAT(between_switches(bed, 18, 0), ElementsAre("group 3 to 0 cable 0", "group 0 router 2 to 0"));
  EXPECT_THAT(between_switches(bed, 6, 23),
              ElementsAre("group 1 router 0 to 2", "group 1 to 3 cable 0", "group 3 router 1 to 2"));
}

// The cables from group 0 to 2 are at its routers 2 and 3, and end at routers 0 and 1.
TEST(DragonflyRoutes, ChooseAmongCablesByDestination) {
  Testbed bed(platform_of(24, dragonfly(3, 4, 2, 2)));
  EXPECT_THAT(between_switches(bed, 4, 16), ElementsAre("group 0 to 2 cable 0"));
  EXPECT_THAT(between_switches(bed, 4, 17),
              ElementsAre("group 0 router 2 to 3", "group 0 to 2 cable 1", "group 2 router 1 to 0"));
}

TEST(DragonflyRoutes, AreWalksOverOneCableWithAtMostOneLocalLinkOnEachSide) {
  for (const platform::Dragonfly& fly : {dragonfly(4, 3, 2, 1), dragonfly(3, 4, 2, 2), dragonfly(5, 2, 3, 3),
                                         dragonfly(2, 5, 1, 2), dragonfly(3, 1, 2, 1), dragonfly(1, 4, 2, 1)}) {
    const WiredDragonfly wired(fly);
    Testbed bed(platform_of(wired.nodes(), fly));
    for (const auto& [from, to] : all_pairs(wired.nodes())) {
      SCOPED_TRACE(fmt::format("{} to {} in {} groups of {}", from, to, fly.groups, fly.routers_per_group));
      WiredDragonfly::Router at = wired.router_of(from);
      const WiredDragonfly::Router goal = wired.router_of(to);
      Names cables;
      if (at.first != goal.first)
        cables.push_back(WiredDragonfly::global(at.first, goal.first, to % fly.links_between_groups));
      Names crossed;
      std::map<int, int> local_links;  // by group
      for (const std::string& link : between_switches(bed, from, to)) {
        const auto& ends = wired.ends_of(link);
        ASSERT_EQ(ends.from, std::exchange(at, ends.to)) << link;
        if (ends.from.first == ends.to.first) {
          ASSERT_EQ(++local_links[at.first], 1) << link;
        } else {
          crossed.push_back(link);
        }
      }
      ASSERT_EQ(at, goal);
      ASSERT_EQ(crossed, cables);
    }
  }
}

// Between two groups of n nodes, each of c cables carries n n / c routes in each direction.
TEST(DragonflyRoutes, SpreadAllToAllEvenlyOverTheGlobalCables) {
  Testbed bed(platform_of(24, dragonfly(4, 3, 2, 3)));
  EXPECT_THAT(routes_on(bed, all_pairs(24), "cable"), AllOf(SizeIs(4 * 3 * 3), Each(Pair(_, 6 * 6 / 3))));
}

TEST(DragonflyRoutes, HaveEachKindOfLinksOwnFigures) {
  platform::Platform platform = platform_of(24, platform::Dragonfly{4, 3, 2, 1, Rate{5e9}, 2us});
  platform.network.switch_bandwidth = Rate{40e9};
  const auto outer = has_figures(link_rate, link_latency);
  const auto local = has_figures(Rate{40e9}, link_latency);
  EXPECT_THAT(Testbed(platform).hops({6}, {23}), ElementsAre(outer, local, has_figures(Rate{5e9}, 2us), local, outer));
}

}  // namespace
}  // namespace mpiemu::network
