#include "engine/event_queue.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <random>

#include "base/error.hpp"

namespace mpiemu::engine {
namespace {

struct Action final : Event {
  explicit Action(std::function<void()> what) : action(std::move(what)) {}
  void fire() override { action(); }
  std::function<void()> action;
};

TEST(EventQueue, FiresByTimeAndThenInTheOrderOfScheduling) {
  EventQueue events;
  std::mt19937 random(1);
  std::deque<Action> actions;
  std::vector<std::pair<Time, std::size_t>> fired;
  std::function<void()> schedule_one = [&] {
    const Time time = events.now() + Time{(random() % 4) << (random() % 3 * 15)};
    events.schedule(time, actions.emplace_back([&, time, order = actions.size()] {
      EXPECT_EQ(events.now(), time);
      fired.emplace_back(time, order);
      if (actions.size() < 20000) schedule_one();
    }));
  };
  for (int i = 0; i < 500; ++i) schedule_one();
  events.run();

  EXPECT_EQ(fired.size(), 20000);
  EXPECT_TRUE(std::ranges::is_sorted(fired));
}

TEST(EventQueue, StopLeavesLaterEventsPending) {
  EventQueue events;
  Action stop([&] { events.stop(); });
  events.schedule(Time{5}, stop);
  events.schedule(Time{9}, stop);
  events.run();

  EXPECT_EQ(events.now(), Time{5});
  EXPECT_EQ(events.pending(), 1);
}

TEST(EventQueue, RefusesATimeThatOverflowed) {
  EventQueue events;
  Action nothing([] {});
  EXPECT_THROW(events.schedule(Time::min(), nothing), Error);
}

}  // namespace
}  // namespace mpiemu::engine
